//go:build real

// Command bench measures Redrive against plain programs that do the same job, on real servers.
// Each figure is the median of some rounds, in which the contenders run in turn.
package main

import (
	"cmp"
	"flag"
	"log"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/redrive/redrive/tests/browser"
	"github.com/redrive/redrive/tests/rig"
)

var (
	letters = flag.Int("letters", 100_000, "size of the standard workload")
	large   = flag.Int("large", 1_000_000, "size of the large store")
	rounds  = flag.Int("rounds", 3, "rounds of each measurement")
	only    = flag.String("only", "", "run only the benchmarks whose names match this expression")
)

// bench is what the benchmarks share.
type bench struct {
	kafka   string
	redrive string
	folder  string
	// functions has the Lambda functions that have been built.
	functions map[string]string
	// page is nil until a screen is timed.
	page *browser.Page
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if flag.NArg() > 0 {
		baselines[flag.Arg(0)](flag.Args()[1:])
		return
	}
	b := &bench{kafka: os.Getenv("REDRIVE_TEST_KAFKA"), folder: must(os.MkdirTemp("", "redrive-bench-")), functions: map[string]string{}}
	defer os.RemoveAll(b.folder)
	if b.kafka == "" {
		log.Panic("REDRIVE_TEST_KAFKA is not set; run: task bench")
	}
	b.redrive = must(rig.BuildProgram(b.folder, "redrive"))

	for _, benchmark := range []struct {
		name string
		run  func()
	}{
		{"intake", b.standardIntake},
		{"shapes", b.otherIntake},
		{"million", b.largeIntake},
		{"distant", b.distantRedis},
		{"trickle", b.trickle},
		{"memory", b.memory},
		{"queues", b.queues},
		{"push", b.push},
		{"replay", b.replay},
		{"search", b.search},
		{"send", b.send},
		{"deliver", b.deliver},
		{"routes", b.routes},
		{"large-value", b.largeValue},
		{"older", b.olderRoutes},
		{"consumer", b.consumer},
		{"lambda", b.lambda},
	} {
		if regexp.MustCompile(*only).MatchString(benchmark.name) {
			benchmark.run()
		}
	}
}

// inTurn runs each contender once a round, and returns each one's median result by speed.
func inTurn(first func() result, others ...func() result) []result {
	contenders := append([]func() result{first}, others...)
	all := make([][]result, len(contenders))
	for range *rounds {
		for i, run := range contenders {
			all[i] = append(all[i], run())
		}
	}
	medians := make([]result, len(all))
	for i, results := range all {
		slices.SortFunc(results, func(a, b result) int { return cmp.Compare(a.perSecond, b.perSecond) })
		medians[i] = results[len(results)/2]
		for _, r := range results {
			medians[i].peakMiB = max(medians[i].peakMiB, r.peakMiB)
		}
	}
	return medians
}

// onEachStore gives the contenders on Redis and on SQLite.
func onEachStore(run func(store string) result) []func() result {
	return []func() result{func() result { return run("redis") }, func() result { return run("sqlite") }}
}

func medianOf(count int, do func(n int)) time.Duration {
	times := make([]time.Duration, count)
	for n := range times {
		start := time.Now()
		do(n)
		times[n] = time.Since(start)
	}
	slices.Sort(times)
	return times[count/2]
}

type result struct {
	// thenPerSecond is for a second piece of work in the same run.
	perSecond, thenPerSecond float64
	peakMiB                  int64
	redisBytes               int64
}

func (r result) each() time.Duration { return time.Duration(float64(time.Second) / r.perSecond) }

// A benchmark that cannot verify its work must not print a figure, so every failure ends it.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
