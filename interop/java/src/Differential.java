import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.Assignment;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.GroupSubscription;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.Subscription;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.clients.consumer.RoundRobinAssignor;
import org.apache.kafka.clients.consumer.StickyAssignor;
import org.apache.kafka.clients.consumer.internals.AbstractStickyAssignor.MemberData;
import org.apache.kafka.clients.consumer.internals.ConsumerProtocol;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Utils;

/**
 * Answers each line of standard input, a JSON question, with what kafka-clients makes of it.
 * tests/protocol/java/record.rs describes both formats.
 */
public final class Differential {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final short LATEST_VERSION = 3;

    private Differential() {}

    public static void main(String[] args) throws IOException {
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        try (OutputStream output = new BufferedOutputStream(System.out)) {
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                output.write(JSON.writeValueAsBytes(answer(JSON.readTree(line))));
                output.write('\n');
            }
        }
    }

    private static ObjectNode answer(JsonNode question) {
        ObjectNode answer = JSON.createObjectNode();
        ArrayNode joins = answer.putArray("joins");
        Map<String, Subscription> members = new HashMap<>();
        for (JsonNode member : question.get("members")) {
            Subscription subscription = subscription(member.get("subscription"));
            joins.add(hex(ConsumerProtocol.serializeSubscription(subscription)));
            subscription.setGroupInstanceId(text(member.get("instance_id")));
            members.put(member.get("id").asText(), subscription);
        }
        Cluster cluster = cluster(question.get("topics"));
        answer.set("range", assign(new RangeAssignor(), cluster, members));
        answer.set("roundrobin", assign(new RoundRobinAssignor(), cluster, members));
        answer.set("written", write(subscription(question.at("/members/0/subscription"))));
        answer.set("read", read(question.get("written")));
        return answer;
    }

    private static Cluster cluster(JsonNode topics) {
        Map<String, Node> brokers = new HashMap<>();
        List<PartitionInfo> partitions = new ArrayList<>();
        for (Map.Entry<String, JsonNode> topic : topics.properties()) {
            int number = 0;
            for (JsonNode racks : topic.getValue()) {
                List<String> places = racks.isEmpty() ? List.of("") : strings(racks);
                Node[] replicas = places.stream()
                        .map(place -> brokers.computeIfAbsent(place, rack -> broker(brokers.size(), rack)))
                        .toArray(Node[]::new);
                partitions.add(new PartitionInfo(topic.getKey(), number++, replicas[0], replicas, replicas));
            }
        }
        return new Cluster("differential", brokers.values(), partitions, Set.of(), Set.of());
    }

    /** Only a description: nothing connects to it. */
    private static Node broker(int id, String rack) {
        return new Node(id, "localhost", 0, rack.isEmpty() ? null : rack);
    }

    private static ObjectNode assign(
            ConsumerPartitionAssignor assignor, Cluster cluster, Map<String, Subscription> members) {
        ObjectNode result = JSON.createObjectNode();
        new TreeMap<>(assignor.assign(cluster, new GroupSubscription(members)).groupAssignment())
                .forEach((member, share) -> result.set(member, byTopic(share.partitions())));
        return result;
    }

    private static ObjectNode write(Subscription member) {
        ObjectNode written = JSON.createObjectNode();
        ArrayNode subscriptions = written.putArray("subscriptions");
        ArrayNode assignments = written.putArray("assignments");
        Assignment assignment = new Assignment(member.ownedPartitions(), member.userData());
        for (short version = 0; version <= LATEST_VERSION; version++) {
            subscriptions.add(hex(ConsumerProtocol.serializeSubscription(member, version)));
            assignments.add(hex(ConsumerProtocol.serializeAssignment(assignment, version)));
        }
        written.put("sticky", rejoin(new StickyAssignor(), member, List.of()));
        written.put("cooperative", rejoin(new CooperativeStickyAssignor(), member, member.ownedPartitions()));
        return written;
    }

    /** The version 1 subscription that follows an assignment. Only its user data has the generation. */
    @SuppressWarnings("removal") // An assignor learns its generation in no other way.
    private static String rejoin(ConsumerPartitionAssignor assignor, Subscription member, List<TopicPartition> kept) {
        var group = new ConsumerGroupMetadata("group", member.generationId().orElse(-1), "member", Optional.empty());
        assignor.onAssignment(new Assignment(member.ownedPartitions()), group);
        ByteBuffer userData = assignor.subscriptionUserData(Set.copyOf(member.topics()));
        return hex(ConsumerProtocol.serializeSubscription(new Subscription(member.topics(), userData, kept), (short) 1));
    }

    private static ObjectNode read(JsonNode written) {
        ObjectNode read = JSON.createObjectNode();
        ArrayNode subscriptions = read.putArray("subscriptions");
        for (JsonNode bytes : written.get("subscriptions")) {
            Subscription subscription = ConsumerProtocol.deserializeSubscription(unhex(bytes));
            ObjectNode fields = subscriptions.addObject();
            subscription.topics().forEach(fields.putArray("topics")::add);
            fields.put("user_data", hex(subscription.userData()));
            fields.set("owned", byTopic(subscription.ownedPartitions()));
            fields.put("generation", subscription.generationId().orElse(-1));
            fields.put("rack", subscription.rackId().orElse(null));
        }
        ArrayNode assignments = read.putArray("assignments");
        for (JsonNode bytes : written.get("assignments")) {
            Assignment assignment = ConsumerProtocol.deserializeAssignment(unhex(bytes));
            assignments.addArray().add(byTopic(assignment.partitions())).add(hex(assignment.userData()));
        }
        read.set("sticky", claim(new OpenSticky().read(unhex(written.get("sticky")))));
        read.set("cooperative", claim(new OpenCooperative().read(unhex(written.get("cooperative")))));
        return read;
    }

    private static ArrayNode claim(MemberData data) {
        return JSON.createArrayNode().add(byTopic(data.partitions)).add(data.generation.orElse(-1));
    }

    private static Subscription subscription(JsonNode fields) {
        List<TopicPartition> owned = new ArrayList<>();
        for (Map.Entry<String, JsonNode> topic : fields.get("owned").properties()) {
            // Backwards, since Java writes an assignment in the order given, and we must read any.
            topic.getValue().forEach(number -> owned.add(0, new TopicPartition(topic.getKey(), number.asInt())));
        }
        return new Subscription(
                strings(fields.get("topics")),
                unhex(fields.get("user_data")),
                owned,
                fields.get("generation").asInt(),
                text(fields.get("rack")));
    }

    private static JsonNode byTopic(List<TopicPartition> partitions) {
        Map<String, List<Integer>> topics = new TreeMap<>();
        partitions.forEach(each -> topics.computeIfAbsent(each.topic(), topic -> new ArrayList<>()).add(each.partition()));
        topics.values().forEach(numbers -> numbers.sort(null));
        return JSON.valueToTree(topics);
    }

    private static List<String> strings(JsonNode array) {
        return array.valueStream().map(JsonNode::asText).toList();
    }

    private static Optional<String> text(JsonNode node) {
        return Optional.ofNullable(node.textValue());
    }

    private static String hex(ByteBuffer bytes) {
        return bytes == null ? null : HexFormat.of().formatHex(Utils.toArray(bytes));
    }

    private static ByteBuffer unhex(JsonNode node) {
        return text(node).map(HexFormat.of()::parseHex).map(ByteBuffer::wrap).orElse(null);
    }

    /** Opens up the protected method by which a leader reads a member's history. */
    private static final class OpenSticky extends StickyAssignor {
        MemberData read(ByteBuffer subscription) {
            return memberData(ConsumerProtocol.deserializeSubscription(subscription));
        }
    }

    /** The same for the cooperative assignor. */
    private static final class OpenCooperative extends CooperativeStickyAssignor {
        MemberData read(ByteBuffer subscription) {
            return memberData(ConsumerProtocol.deserializeSubscription(subscription));
        }
    }
}
