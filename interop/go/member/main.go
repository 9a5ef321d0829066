// Command member is franz-go's consumer as a test member.
// CONTRIBUTING.md gives its arguments and its log.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

var balancers = map[string]func() kgo.GroupBalancer{
	"range":              kgo.RangeBalancer,
	"roundrobin":         kgo.RoundRobinBalancer,
	"roundrobin-java":    kgo.RoundRobinBalancer,
	"sticky":             kgo.StickyBalancer,
	"cooperative-sticky": kgo.CooperativeStickyBalancer,
}

func main() {
	options := []kgo.Opt{
		kgo.DisableAutoCommit(),
		kgo.DisableClientMetrics(),
		// Otherwise a partition could be revoked while its polled records are being logged.
		kgo.BlockRebalanceOnPoll(),
		kgo.FetchMaxWait(500 * time.Millisecond),
		kgo.MetadataMinAge(500 * time.Millisecond),
		kgo.MetadataMaxAge(2 * time.Second),
		kgo.WithLogger(kgo.BasicLogger(os.Stderr, kgo.LogLevelWarn, nil)),
		kgo.OnPartitionsAssigned(logChange("assigned")),
		kgo.OnPartitionsRevoked(logChange("revoked")),
		kgo.OnPartitionsLost(logChange("lost")),
	}
	var workPercent, maxRecords int
	for _, argument := range os.Args[1:] {
		switch key, value, _ := strings.Cut(argument, "="); key {
		case "work.percent":
			workPercent = number(value)
		case "max.poll.records":
			maxRecords = number(value)
		default:
			options = append(options, option(argument))
		}
	}
	client, err := kgo.NewClient(options...)
	if err != nil {
		log.Fatal(err)
	}
	defer client.CloseAllowingRebalance()

	running, stop := context.WithCancel(context.Background())
	go func() {
		defer stop()
		_, _ = io.Copy(io.Discard, os.Stdin)
	}()
	for running.Err() == nil {
		consume(client, client.PollRecords(running, maxRecords).Records(), workPercent)
		client.AllowRebalance()
	}
}

func option(argument string) kgo.Opt {
	key, value, _ := strings.Cut(argument, "=")
	switch key {
	case "bootstrap.servers":
		return kgo.SeedBrokers(value)
	case "client.id":
		return kgo.ClientID(value)
	case "group.id":
		return kgo.ConsumerGroup(value)
	case "group.instance.id":
		return kgo.InstanceID(value)
	case "client.rack":
		return kgo.Rack(value)
	case "group.protocol":
		if value == "consumer" {
			return kgo.ServerSideBalancer()
		}
	case "group.remote.assignor":
		// franz-go asks the broker for the assignor that its first balancer stands for.
		if name, known := map[string]string{"range": "range", "uniform": "sticky"}[value]; known {
			return kgo.Balancers(balancers[name]())
		}
	case "topics":
		return kgo.ConsumeTopics(strings.Split(value, ",")...)
	case "session.timeout.ms":
		return kgo.SessionTimeout(milliseconds(value))
	case "heartbeat.interval.ms":
		return kgo.HeartbeatInterval(milliseconds(value))
	case "partition.assignment.strategy":
		var chosen []kgo.GroupBalancer
		for name := range strings.SplitSeq(value, ",") {
			chosen = append(chosen, balancers[name]())
		}
		return kgo.Balancers(chosen...)
	}
	log.Fatalf("unknown setting %q", argument)
	return nil
}

func number(value string) int {
	parsed, err := strconv.Atoi(value)
	if err != nil {
		log.Fatal(err)
	}
	return parsed
}

func milliseconds(value string) time.Duration {
	return time.Duration(number(value)) * time.Millisecond
}

func consume(client *kgo.Client, records []*kgo.Record, workPercent int) {
	for _, record := range records {
		logLine(fmt.Sprintf("consumed %d %s:%d", record.Offset, record.Topic, record.Partition))
		if workPercent > 0 {
			time.Sleep(milliseconds(string(record.Value)) * time.Duration(workPercent) / 100)
		}
	}
	if err := client.CommitRecords(context.Background(), records...); err != nil {
		// The next commit covers these records, or their next owner reads them again.
		log.Print("not committed: ", err)
	}
}

func logChange(event string) func(context.Context, *kgo.Client, map[string][]int32) {
	return func(_ context.Context, client *kgo.Client, topics map[string][]int32) {
		_, generation := client.GroupMetadata()
		line := fmt.Sprintf("%s %d", event, generation)
		for topic, partitions := range topics {
			for _, partition := range partitions {
				line += fmt.Sprintf(" %s:%d", topic, partition)
			}
		}
		logLine(line)
	}
}

func logLine(line string) {
	fmt.Println(time.Now().UnixMicro(), line)
}
