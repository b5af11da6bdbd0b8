package cli

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/internal/command/bench"
)

func init() { register(newBenchCommand) }

func newBenchCommand() *cobra.Command {
	var (
		t       target
		names   []string
		options bench.Options
	)
	cmd := &cobra.Command{
		Use: "bench", GroupID: groupFleet, Args: cobra.NoArgs,
		Short: "Measure a fleet's speed",
		Long: `Run workloads through the host SDK, check every result, and report latency and throughput
beside the floor: the time that the same appends and round trips take on the same NATS.

The runs stay in the journal under the conversation "` + bench.Conversation + `".`,
		Example: `  fabric bench --server nats://127.0.0.1:4222
  fabric bench --server nats://127.0.0.1:4222 --workload seq10 --concurrency 64 --json
  fabric bench --server nats://127.0.0.1:4222 --workload parked --concurrency 10000 --metrics http://127.0.0.1:8222/metrics`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Tenant = t.tenant
			return runBench(cmd, &t, names, options)
		},
	}
	t.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&names, "workload", []string{"empty", "seq10", "seq1000", "fan100", "cpu"}, "`names` from: "+strings.Join(bench.Names(), ", "))
	flags.IntVar(&options.Concurrency, "concurrency", 1, "how many runs are under way at once")
	flags.DurationVar(&options.Duration, "duration", 5*time.Second, "how long to measure each workload, after a warm-up")
	flags.BoolVar(&options.Effects, "effects", false, "make the tools effects instead of repeatable")
	flags.BoolVar(&options.ReadAhead, "read-ahead", false, "mark the tools for reading ahead, so that their calls do not wait for the journal")
	flags.StringVar(&options.MetricsURL, "metrics", "", "`URL` of the node's /metrics, from which \"parked\" reads its memory")
	return cmd
}

func runBench(cmd *cobra.Command, t *target, names []string, options bench.Options) error {
	if options.Concurrency < 1 || options.Duration <= 0 {
		return errors.New("--concurrency and --duration must be above zero")
	}
	if options.Effects && options.ReadAhead {
		return errors.New("an effect cannot be read ahead; give --effects or --read-ahead")
	}
	if address, err := url.Parse(options.MetricsURL); options.MetricsURL != "" && (err != nil || address.Host == "") {
		return fmt.Errorf("--metrics must be a URL such as http://127.0.0.1:8222/metrics, not %q", options.MetricsURL)
	}
	var workloads []bench.Workload
	for _, name := range names {
		workload, err := bench.Find(strings.TrimSpace(name))
		if err != nil {
			return err
		}
		workloads = append(workloads, workload)
	}
	l, err := t.connectWithNode(cmd)
	if err != nil {
		return err
	}
	defer l.close()

	if !t.json {
		fmt.Fprintf(cmd.OutOrStdout(), "%-9s %7s %10s %10s %10s %10s\n", "WORKLOAD", "RUNS", "P50 MS", "P99 MS", "RUNS/S", "FLOOR MS")
	}
	for _, workload := range workloads {
		report, err := bench.Measure(cmd.Context(), l.conn, workload, options)
		if err != nil {
			return failure(err)
		}
		if floor, err := bench.MeasureFloor(cmd.Context(), l.conn); err == nil {
			report.FloorMS = floor.MS(workload, options.ReadAhead)
		} else {
			notef(cmd, "No floor: it needs JetStream in this account (%v).", err)
		}
		if err := printReport(cmd, t, report); err != nil {
			return err
		}
	}
	return nil
}

func printReport(cmd *cobra.Command, t *target, report bench.Report) error {
	if t.json {
		return printJSON(cmd, report)
	}
	line := fmt.Sprintf("%-9s %7d %10.2f %10.2f %10.1f %10.2f", report.Workload, report.Runs, report.P50MS, report.P99MS, report.RunsPerS, report.FloorMS)
	if report.KiBPerRun != 0 {
		line += fmt.Sprintf("  %.0f KiB a run", report.KiBPerRun)
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), line)
	return err
}
