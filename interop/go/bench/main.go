// Command bench times franz-go's sticky balancer for interop/bench, whose peer.rs describes the
// conversation on standard input and output. Its one argument is "assign" or "round".
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"time"
)

// A job is one timed call, with its inputs already built.
type job interface {
	call()
	// result is what the last call gave: member, then topic, then partitions.
	result() map[string]map[string][]int32
}

func main() {
	jobs := map[string]func(*group) job{"assign": newAssign, "round": newRound}
	if len(os.Args) != 2 || jobs[os.Args[1]] == nil {
		log.Fatal("usage: bench assign|round")
	}
	in := bufio.NewScanner(os.Stdin)
	in.Buffer(nil, 1<<30)
	out := bufio.NewWriter(os.Stdout)
	var loaded *group
	var current job
	for in.Scan() {
		switch request := strings.Fields(in.Text()); request[0] {
		case "version":
			fmt.Fprint(out, version())
		case "group":
			loaded = readGroup(in, number(request[1]), number(request[2]))
			current = jobs[os.Args[1]](loaded)
		case "collect":
			runtime.GC()
		case "time":
			for range number(request[1]) {
				start := time.Now()
				current.call()
				fmt.Fprint(out, time.Since(start).Nanoseconds(), " ")
			}
		case "result":
			loaded.writeResult(out, current.result())
		default:
			log.Fatalf("unknown request %q", request[0])
		}
		fmt.Fprintln(out)
		check(out.Flush())
	}
	check(in.Err())
}

func version() string {
	build, _ := debug.ReadBuildInfo()
	for _, module := range build.Deps {
		if module.Path == "github.com/twmb/franz-go" {
			return fmt.Sprintf("franz-go %s on %s", module.Version, runtime.Version())
		}
	}
	panic("built without franz-go")
}

func number(text string) int {
	value, err := strconv.Atoi(text)
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
