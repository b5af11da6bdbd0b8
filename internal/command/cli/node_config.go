package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"
)

// readNodeConfig gives the file's values to the flags that neither the command
// line nor the environment has set.
func readNodeConfig(flags *pflag.FlagSet, file string) error {
	content, err := os.ReadFile(file)
	if err != nil {
		return fmt.Errorf("read the configuration: %w", err)
	}
	if err := applyNodeConfig(flags, content, filepath.Dir(file)); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

// applyNodeConfig takes relative paths to be within dir.
func applyNodeConfig(flags *pflag.FlagSet, content []byte, dir string) error {
	var document, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	settings := document.Content[0]
	if settings.Kind != yaml.MappingNode || !errors.Is(decoder.Decode(&second), io.EOF) {
		return errors.New(`it must be one list of settings, such as "listen: 127.0.0.1:4222"`)
	}
	seen := map[*pflag.Flag]bool{}
	for pair := range slices.Chunk(settings.Content, 2) {
		key, value := pair[0], pair[1]
		flag := flags.Lookup(strings.ReplaceAll(strings.ToLower(key.Value), "_", "-"))
		var err error
		switch {
		case flag == nil, flag.Name == "config", flag.Annotations[cobra.FlagSetByCobraAnnotation] != nil:
			err = errors.New("there is no such setting; the keys are the flags that --help lists")
		case seen[flag]:
			err = errors.New("it is set twice")
		case !flag.Changed:
			err = setFromConfig(flags, flag, value, dir)
		}
		if err != nil {
			return fmt.Errorf("line %d: %.40q: %w", key.Line, key.Value, err)
		}
		seen[flag] = true
	}
	return nil
}

func setFromConfig(flags *pflag.FlagSet, flag *pflag.Flag, value *yaml.Node, dir string) error {
	for _, rival := range flag.Annotations[annotationRivals] {
		if flags.Changed(rival) {
			return fmt.Errorf("it cannot be used with %q, which is set here, by --%s or by %s", rival, rival, variableName(rival))
		}
	}
	items := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode && (flag.Value.Type() == "stringSlice" || flag.Name == "server") {
		items = value.Content
	}
	var texts []string
	for _, item := range items {
		if item.Kind != yaml.ScalarNode {
			return errors.New("it takes one plain value")
		}
		// An empty secret is a template that was not filled in, not a wish for none.
		if item.Value == "" || item.ShortTag() == "!!null" {
			return errors.New("it has no value")
		}
		texts = append(texts, item.Value)
	}
	text := strings.Join(texts, ",")
	_, isFile := flag.Annotations[cobra.BashCompFilenameExt]
	_, isDir := flag.Annotations[cobra.BashCompSubdirsInDir]
	if (isFile || isDir) && !filepath.IsAbs(text) {
		text = filepath.Join(dir, text)
	}
	flag.Changed = true
	return flag.Value.Set(text)
}
