package main

import (
	"encoding/binary"
	"reflect"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// assign is the eager balancer's Balance call: the plan without the step that withholds.
type assign struct {
	group    *group
	balancer *kgo.ConsumerBalancer
	plan     kgo.IntoSyncAssignment
}

func newAssign(g *group) job {
	sticky := kgo.StickyBalancer()
	return &assign{group: g, balancer: decode(sticky, g, joinMembers(sticky, g))}
}

func (a *assign) call() {
	a.plan = balance(a.balancer, a.group)
}

func (a *assign) result() map[string]map[string][]int32 {
	return a.plan.(*kgo.BalancePlan).AsMemberIDMap()
}

// round is the client's balanceGroup, less its sorting of members and the text it formats to log.
type round struct {
	group   *group
	members []kmsg.JoinGroupResponseMember
	sync    []kmsg.SyncGroupRequestGroupAssignment
}

func newRound(g *group) job {
	return &round{group: g, members: joinMembers(kgo.CooperativeStickyBalancer(), g)}
}

func (r *round) call() {
	balancer := decode(kgo.CooperativeStickyBalancer(), r.group, r.members)
	r.sync = balance(balancer, r.group).IntoSyncAssignment()
}

func (r *round) result() map[string]map[string][]int32 {
	plan := map[string]map[string][]int32{}
	for _, member := range r.sync {
		share, err := kgo.ParseConsumerSyncAssignment(member.MemberAssignment)
		check(err)
		plan[member.MemberID] = share
	}
	return plan
}

// joinMembers gives the members of a JoinGroup response, sorted as the client sorts them.
func joinMembers(strategy kgo.GroupBalancer, g *group) []kmsg.JoinGroupResponseMember {
	var members []kmsg.JoinGroupResponseMember
	for _, m := range g.members {
		subscription := kmsg.NewConsumerMemberMetadata()
		check(subscription.ReadFrom(strategy.JoinGroupMetadata(m.topics, m.owned, m.generation)))
		subscription.Rack = m.rack
		if strategy.IsCooperative() {
			// Java's short user data, so that every leader in the race reads the same bytes.
			subscription.UserData = binary.BigEndian.AppendUint32(nil, uint32(m.generation))
		}
		members = append(members, kmsg.JoinGroupResponseMember{
			MemberID:         m.id,
			ProtocolMetadata: subscription.AppendTo(nil),
		})
	}
	slices.SortFunc(members, func(a, b kmsg.JoinGroupResponseMember) int {
		return strings.Compare(a.MemberID, b.MemberID)
	})
	return members
}

// decode reads the subscriptions. With racks it also does what the option kgo.BalanceRacks has
// the client do; no exported call does that without a broker.
func decode(strategy kgo.GroupBalancer, g *group, members []kmsg.JoinGroupResponseMember) *kgo.ConsumerBalancer {
	decoded, _, err := strategy.MemberBalancer(members)
	check(err)
	balancer := decoded.(*kgo.ConsumerBalancer)
	if len(g.leaderRacks) > 0 {
		setField(balancer, "partitionRacks", g.leaderRacks)
		setField(balancer, "balanceRacks", true)
	}
	return balancer
}

// setField panics if a later franz-go drops the field, so racks are never silently left out.
func setField(balancer *kgo.ConsumerBalancer, name string, value any) {
	field := reflect.ValueOf(balancer).Elem().FieldByName(name)
	reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem().Set(reflect.ValueOf(value))
}

func balance(balancer *kgo.ConsumerBalancer, g *group) kgo.IntoSyncAssignment {
	plan, err := balancer.BalanceOrError(g.partitions)
	check(err)
	return plan
}
