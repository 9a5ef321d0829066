package kip848;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.LongSupplier;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData.TopicPartitions;
import org.apache.kafka.common.metadata.PartitionRecord;
import org.apache.kafka.common.metadata.TopicRecord;
import org.apache.kafka.coordinator.group.GroupCoordinatorConfig;

/**
 * Times Kafka's coordinator. It is the twin of interop/kip848/src/main.rs, which explains the work.
 * The arguments are the members, topics, partitions of each topic, and milliseconds to warm up and
 * to sample for. It prints the median nanoseconds of a steady pass and of a join, and the number
 * of heartbeats in a join.
 */
public final class Race {
    private final Shard shard =
        new Shard(GroupCoordinatorConfig.fromProps(Map.of("group.consumer.assignment.interval.ms", "0")));
    private final Random random = new Random(1);
    private final List<String> topics = new ArrayList<>();
    /** Each member's next heartbeat. */
    private final List<ConsumerGroupHeartbeatRequestData> members = new ArrayList<>();
    private long heartbeats;
    private long heartbeatsInJoin;

    private Race(int memberCount, int topicCount, int partitions) {
        var delta = shard.newDelta();
        for (int topic = 0; topic < topicCount; topic++) {
            var id = new Uuid(random.nextLong(), random.nextLong());
            topics.add("topic-" + topic);
            delta.replay(new TopicRecord().setName("topic-" + topic).setTopicId(id));
            for (int partition = 0; partition < partitions; partition++) {
                delta.replay(new PartitionRecord().setTopicId(id).setPartitionId(partition));
            }
        }
        shard.publish(delta);
        while (members.size() < memberCount) {
            add();
            shard.log.clear();
        }
        settle();
    }

    public static void main(String[] args) {
        int[] given = List.of(args).stream().mapToInt(Integer::parseInt).toArray();
        var race = new Race(given[0], given[1], given[2]);
        median(given[3], race::timePass);
        long pass = median(given[4], race::timePass);
        median(given[3], race::timeJoin);
        long join = median(given[4], race::timeJoin);
        System.out.println(pass + " " + join + " " + race.heartbeatsInJoin);
    }

    private static long median(int milliseconds, LongSupplier sample) {
        List<Long> samples = new ArrayList<>();
        long end = System.nanoTime() + milliseconds * 1_000_000L;
        while (System.nanoTime() < end || samples.size() < 3) {
            samples.add(sample.getAsLong());
        }
        Collections.sort(samples);
        return samples.get(samples.size() / 2);
    }

    private long timePass() {
        long start = System.nanoTime();
        if (pass()) {
            throw new IllegalStateException("the group is not steady");
        }
        return System.nanoTime() - start;
    }

    private long timeJoin() {
        heartbeats = 0;
        long start = System.nanoTime();
        add();
        settle();
        long time = System.nanoTime() - start;
        heartbeatsInJoin = heartbeats;
        var group = shard.kafka.consumerGroupDescribe(List.of(Shard.GROUP), Long.MAX_VALUE).get(0);
        if (!group.groupState().equals("Stable")) {
            throw new IllegalStateException("the group is " + group.groupState());
        }
        shard.heartbeat(members.remove(members.size() - 1).setMemberEpoch(-1));
        settle();
        return time;
    }

    private void add() {
        String id = new Uuid(random.nextLong(), random.nextLong()).toString();
        var member = new ConsumerGroupHeartbeatRequestData().setGroupId(Shard.GROUP).setMemberId(id);
        members.add(member);
        beat(member.setRebalanceTimeoutMs(300_000).setSubscribedTopicNames(topics).setTopicPartitions(List.of()));
    }

    private void settle() {
        while (pass()) {
            shard.log.clear();
        }
    }

    /** Has every member send a heartbeat, and says whether that changed the group. */
    private boolean pass() {
        int before = shard.log.size();
        for (var member : members) {
            beat(member);
        }
        return shard.log.size() != before;
    }

    /** Sends a member's heartbeat, and acknowledges any assignment at once. */
    private void beat(ConsumerGroupHeartbeatRequestData member) {
        do {
            heartbeats++;
            var response = shard.heartbeat(member);
            member.setMemberEpoch(response.memberEpoch()).setRebalanceTimeoutMs(-1).setSubscribedTopicNames(null);
            member.setTopicPartitions(response.assignment() == null ? null
                : response.assignment().topicPartitions().stream()
                    .map(topic -> new TopicPartitions().setTopicId(topic.topicId()).setPartitions(topic.partitions()))
                    .toList());
        } while (member.topicPartitions() != null);
    }
}
