package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"strings"
)

type member struct {
	id         string
	rack       *string
	generation int32
	topics     []string
	owned      map[string][]int32
}

type group struct {
	topics     []string
	numbers    map[string]int
	partitions map[string]int32
	// leaderRacks has one rack for each partition, which is all that franz-go looks at.
	leaderRacks map[string][]string
	members     []member
}

func readGroup(in *bufio.Scanner, topics, members int) *group {
	g := &group{
		numbers:     map[string]int{},
		partitions:  map[string]int32{},
		leaderRacks: map[string][]string{},
	}
	for range topics {
		g.addTopic(readFields(in))
	}
	for range members {
		g.addMember(readFields(in))
	}
	return g
}

func readFields(in *bufio.Scanner) []string {
	if !in.Scan() {
		log.Fatal("the group ends early")
	}
	return strings.Split(in.Text(), "\t")
}

func (g *group) addTopic(fields []string) {
	name := fields[0]
	g.numbers[name] = len(g.topics)
	g.topics = append(g.topics, name)
	g.partitions[name] = int32(number(fields[1]))
	for _, racks := range strings.Fields(fields[2]) {
		leader, _, _ := strings.Cut(racks, ",")
		g.leaderRacks[name] = append(g.leaderRacks[name], leader)
	}
}

func (g *group) addMember(fields []string) {
	m := member{id: fields[0], generation: int32(number(fields[2])), owned: map[string][]int32{}}
	if fields[1] != "" {
		m.rack = &fields[1]
	}
	for _, topic := range strings.Fields(fields[3]) {
		m.topics = append(m.topics, g.topics[number(topic)])
	}
	for _, pair := range strings.Fields(fields[4]) {
		topic, partition, _ := strings.Cut(pair, ":")
		name := g.topics[number(topic)]
		m.owned[name] = append(m.owned[name], int32(number(partition)))
	}
	g.members = append(g.members, m)
}

func (g *group) writeResult(out io.Writer, plan map[string]map[string][]int32) {
	for _, m := range g.members {
		for topic, partitions := range plan[m.id] {
			for _, partition := range partitions {
				fmt.Fprintf(out, "%d:%d ", g.numbers[topic], partition)
			}
		}
		fmt.Fprint(out, "\t")
	}
}
