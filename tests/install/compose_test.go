//go:build unix && external

package install_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

type service struct {
	Environment map[string]string
	Ports       []struct{ Target int }
	Volumes     []struct{ Target string }
}

// checkCompose runs the Compose file's services with no Docker engine: each is
// the image's entry point with its environment, moved to loopback.
func checkCompose(t *testing.T, s stranger, release string) {
	var file struct{ Services map[string]service }
	config := s.with("FABRIC_TOKEN=token", "FABRIC_CLUSTER_SECRET=secret").run(t, s.clone, "docker-compose", "-f", "deploy/compose.yaml", "config", "--format", "json")
	must(t, json.Unmarshal([]byte(config), &file))
	if len(file.Services) != 3 {
		t.Fatalf("want three services in:\n%s", config)
	}
	dockerfile := read(t, s.clone, "deploy/Dockerfile")
	instruction := func(pattern string) string {
		found := regexp.MustCompile("(?m)^" + pattern + "$").FindStringSubmatch(dockerfile)
		if found == nil {
			t.Fatalf("the Dockerfile has no line like %s", pattern)
		}
		return found[1]
	}
	entry, health := instruction(`ENTRYPOINT \["(.*)"\]`), instruction(`HEALTHCHECK .*"http://127.0.0.1(.*)"\]`)
	loopback := publishPorts(t, file.Services)

	nodes := map[string]*node{}
	for name, service := range file.Services {
		env := strings.Fields(instruction("ENV (.*)"))
		for variable, value := range service.Environment {
			env = append(env, variable+"="+value)
		}
		own := strings.NewReplacer("0.0.0.0:", name+":", "="+service.Volumes[0].Target, "="+t.TempDir())
		for i := range env {
			env[i] = loopback.Replace(own.Replace(env[i]))
			if strings.Contains(env[i], "=/data") || unpublished.MatchString(env[i]) {
				t.Fatalf("%s has no volume or port for %s", name, env[i])
			}
		}
		nodes[name] = s.with(env...).startNode(t, filepath.Join(release, entry))
	}
	var urls []string
	for name, n := range nodes {
		urls = append(urls, n.awaitURL(t))
		response, err := http.Get("http://" + loopback.Replace(name+health))
		must(t, err)
		if response.Body.Close(); response.StatusCode != http.StatusOK {
			t.Errorf("the health check of %s gives %s", name, response.Status)
		}
	}

	program := filepath.Join(t.TempDir(), "program.ts")
	must(t, os.WriteFile(program, []byte("return 6 * 7"), 0o600))
	user, fabric := s.with("FABRIC_TOKEN=token", "FABRIC_SERVER="+strings.Join(urls, ",")), filepath.Join(release, "fabric")
	contains(t, user.run(t, "", fabric, "run", program, "--id", "before"), "42")
	must(t, nodes["node-1"].stop(syscall.SIGTERM))
	contains(t, user.run(t, "", fabric, "run", program), "42")
	contains(t, user.run(t, "", fabric, "show", "before"), "| 42")
}

var unpublished = regexp.MustCompile(`[=,][a-z][\w-]*:\d`)

// publishPorts gives each SERVICE:PORT a free address on loopback.
func publishPorts(t *testing.T, services map[string]service) *strings.Replacer {
	var pairs []string
	for name, service := range services {
		_, routes, _ := net.SplitHostPort(service.Environment["FABRIC_CLUSTER"])
		ports := []string{routes}
		for _, port := range service.Ports {
			ports = append(ports, fmt.Sprint(port.Target))
		}
		for _, port := range ports {
			listener, err := net.Listen("tcp", anyPort)
			must(t, err)
			defer listener.Close()
			pairs = append(pairs, name+":"+port, listener.Addr().String())
		}
	}
	return strings.NewReplacer(pairs...)
}
