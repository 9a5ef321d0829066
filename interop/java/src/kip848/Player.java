package kip848;

import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData.TopicPartitions;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData.Assignment;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.metadata.PartitionRecord;
import org.apache.kafka.common.metadata.RegisterBrokerRecord;
import org.apache.kafka.common.metadata.RemoveTopicRecord;
import org.apache.kafka.common.metadata.TopicRecord;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.coordinator.group.GroupCoordinatorConfig;
import org.apache.kafka.coordinator.group.GroupCoordinatorService;
import org.apache.kafka.coordinator.group.modern.consumer.ResolvedRegularExpression;

/**
 * Plays each line of standard input on Kafka's coordinator, and prints its answer.
 * tests/reconcile/kafka/player.rs describes the lines.
 */
public final class Player {
    private final Map<String, GroupCoordinatorConfig> configs = new HashMap<>();
    private final Object service;
    private final Method validate;
    private Shard shard;

    /**
     * A request's form is checked in a private method of the service around the shard. The method
     * reads one field, so the service is made without its constructor, which needs a whole broker.
     */
    private Player() throws ReflectiveOperationException {
        Class<?> unsafe = Class.forName("sun.misc.Unsafe");
        Field instance = unsafe.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        Class<?> type = GroupCoordinatorService.class;
        service = unsafe.getMethod("allocateInstance", Class.class).invoke(instance.get(null), type);
        Field assignors = type.getDeclaredField("consumerGroupAssignors");
        assignors.setAccessible(true);
        assignors.set(service, Set.of("p", "o"));
        validate = type.getDeclaredMethod(
            "throwIfConsumerGroupHeartbeatRequestIsInvalid", ConsumerGroupHeartbeatRequestData.class, int.class);
        validate.setAccessible(true);
    }

    public static void main(String[] args) throws Exception {
        var player = new Player();
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        try (var output = new PrintStream(new BufferedOutputStream(System.out))) {
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                output.println(player.answer(line.split(" ")));
            }
        }
    }

    private String answer(String[] words) throws ReflectiveOperationException {
        String outcome = "ok";
        try {
            switch (words[0]) {
                case "start" -> start(words[1], words[2]);
                case "topic" -> topic(words[1], id(words[2]), number(words[3]), number(words[4]));
                case "wait" -> shard.pass(number(words[1]));
                case "beat" -> outcome = beat(words);
                case "resolve" -> shard.regexesResolved(
                    Map.of(words[1], new ResolvedRegularExpression(Set.copyOf(list(words[2])), 0, 0)));
                case "commit" -> commit(words[1], number(words[2]), partitions(words[3]).get(0));
                case "fetch" -> fetch(words[1], number(words[2]));
                case "failover" -> shard.failOver();
                default -> throw new IllegalArgumentException(words[0]);
            }
        } catch (ApiException error) {
            outcome = Errors.forException(error).name();
        }
        var group = shard.kafka.consumerGroupDescribe(List.of(Shard.GROUP), Long.MAX_VALUE).get(0);
        if (group.errorCode() != 0) {
            return outcome + " | Empty 1 1 0";
        }
        return outcome + " | " + group.groupState() + " " + group.groupEpoch() + " "
            + group.assignmentEpoch() + " " + group.members().size();
    }

    private void start(String assignmentInterval, String maxSize) {
        Shuffle.runs = 0;
        shard = new Shard(configs.computeIfAbsent(assignmentInterval + " " + maxSize, key ->
            GroupCoordinatorConfig.fromProps(Map.of(
                "group.consumer.assignors", Shuffle.A.class.getName() + "," + Shuffle.B.class.getName(),
                "group.consumer.assignment.interval.ms", assignmentInterval,
                "group.consumer.max.size", maxSize))));
        var delta = shard.newDelta();
        for (int broker = 0; broker < 2; broker++) {
            delta.replay(new RegisterBrokerRecord().setBrokerId(broker).setRack("rack" + broker));
        }
        shard.publish(delta);
    }

    private void topic(String name, Uuid id, int partitions, int broker) {
        var old = shard.image.topics().getTopic(name);
        if (old != null && (partitions == 0 || !old.id().equals(id))) {
            var removal = shard.newDelta();
            removal.replay(new RemoveTopicRecord().setTopicId(old.id()));
            shard.publish(removal);
        }
        var delta = shard.newDelta();
        if (partitions > 0 && shard.image.topics().getTopic(id) == null) {
            delta.replay(new TopicRecord().setName(name).setTopicId(id));
        }
        for (int partition = 0; partition < partitions; partition++) {
            delta.replay(new PartitionRecord().setTopicId(id).setPartitionId(partition).setReplicas(List.of(broker)));
        }
        shard.publish(delta);
    }

    private String beat(String[] words) throws ReflectiveOperationException {
        var request = new ConsumerGroupHeartbeatRequestData()
            .setGroupId(Shard.GROUP)
            .setMemberId(text(words[1]))
            .setMemberEpoch(number(words[2]));
        for (String field : List.of(words).subList(3, words.length)) {
            String[] pair = field.split("=");
            switch (pair[0]) {
                case "instance" -> request.setInstanceId(text(pair[1]));
                case "rack" -> request.setRackId(text(pair[1]));
                case "timeout" -> request.setRebalanceTimeoutMs(number(pair[1]));
                case "topics" -> request.setSubscribedTopicNames(list(pair[1]));
                case "regex" -> request.setSubscribedTopicRegex(text(pair[1]));
                case "assignor" -> request.setServerAssignor(text(pair[1]));
                case "owned" -> request.setTopicPartitions(partitions(pair[1]));
                default -> throw new IllegalArgumentException(field);
            }
        }
        try {
            validate.invoke(service, request, 1);
        } catch (InvocationTargetException error) {
            throw (ApiException) error.getCause();
        }
        var response = shard.heartbeat(request);
        return response.memberEpoch() + " " + response.heartbeatIntervalMs() + show(response.assignment());
    }

    private void commit(String member, int epoch, TopicPartitions at) {
        var partition = new OffsetCommitRequestPartition().setPartitionIndex(at.partitions().get(0));
        var topic = new OffsetCommitRequestTopic().setTopicId(at.topicId()).setPartitions(List.of(partition));
        shard.kafka.commitOffset(Shard.COMMIT, new OffsetCommitRequestData()
            .setGroupId(Shard.GROUP)
            .setMemberId(member)
            .setGenerationIdOrMemberEpoch(epoch)
            .setTopics(List.of(topic)));
    }

    private void fetch(String member, int epoch) {
        var request = new OffsetFetchRequestGroup().setGroupId(Shard.GROUP).setTopics(List.of());
        shard.kafka.fetchOffsets(request.setMemberId(member).setMemberEpoch(epoch), Long.MAX_VALUE);
    }

    private static String show(Assignment assignment) {
        if (assignment == null) {
            return "";
        }
        String all = assignment.topicPartitions().stream()
            .sorted(Comparator.comparing(topic -> topic.topicId()))
            .flatMap(topic -> topic.partitions().stream()
                .sorted()
                .map(partition -> topic.topicId().getLeastSignificantBits() + ":" + partition))
            .collect(Collectors.joining(","));
        return " " + (all.isEmpty() ? "-" : all);
    }

    private static List<TopicPartitions> partitions(String word) {
        Map<Uuid, List<Integer>> topics = new TreeMap<>();
        for (String item : list(word)) {
            String[] pair = item.split(":");
            topics.computeIfAbsent(id(pair[0]), key -> new ArrayList<>()).add(number(pair[1]));
        }
        return topics.entrySet().stream()
            .map(topic -> new TopicPartitions().setTopicId(topic.getKey()).setPartitions(topic.getValue()))
            .toList();
    }

    private static List<String> list(String word) {
        return word.equals("-") ? List.of() : List.of(word.split(","));
    }

    private static String text(String word) {
        return word.equals("-") ? "" : word;
    }

    private static int number(String word) {
        return Integer.parseInt(word);
    }

    private static Uuid id(String word) {
        return new Uuid(0, number(word));
    }
}
