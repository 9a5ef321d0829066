import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** The requests to {@link Broker} that only a cluster's tests make. */
final class ClusterAdmin {
    private ClusterAdmin() {}

    static Object reply(Admin admin, String[] words) throws Exception {
        return switch (words[0]) {
            case "nodes" -> admin.describeCluster().nodes().get().stream()
                .map(Node::idString)
                .collect(Collectors.joining(" "));
            case "coordinator" -> admin.describeConsumerGroups(List.of(words[1])).all().get()
                .get(words[1]).coordinator().id();
            case "user" -> addUser(admin, words[1], words[2]);
            case "deny" -> deny(admin, words[1], ResourceType.fromString(words[2]), words[3]);
            case "commit" -> commit(admin, words);
            case "share" -> joinShareGroup(words[1], words[2], words[3]);
            case "transaction" -> openTransaction(words[1], words[2]);
            case "retain" -> retain(admin, words[1], words[2]);
            case "tokens" -> Logins.serveTokens(words[1], words[2]);
            default -> throw new IllegalArgumentException("unknown request " + words[0]);
        };
    }

    /** Creates the topic of "place TOPIC 1,2 2,3", and gives its partition count. */
    static int place(Admin admin, String[] words) throws Exception {
        Map<Integer, List<Integer>> replicas = new HashMap<>();
        for (String nodes : Arrays.copyOfRange(words, 2, words.length)) {
            replicas.put(replicas.size(), Arrays.stream(nodes.split(",")).map(Integer::valueOf).toList());
        }
        admin.createTopics(List.of(new NewTopic(words[1], replicas))).all().get();
        return replicas.size();
    }

    private static String addUser(Admin admin, String name, String password) throws Exception {
        // One request may not name a user twice.
        for (ScramMechanism mechanism : List.of(ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512)) {
            ScramCredentialInfo kind = new ScramCredentialInfo(mechanism, 4096);
            admin.alterUserScramCredentials(List.of(new UserScramCredentialUpsertion(name, kind, password)))
                .all().get();
        }
        return name;
    }

    private static String deny(Admin admin, String user, ResourceType type, String name) throws Exception {
        AccessControlEntry entry =
            new AccessControlEntry("User:" + user, "*", AclOperation.ALL, AclPermissionType.DENY);
        admin.createAcls(List.of(new AclBinding(new ResourcePattern(type, name, PatternType.LITERAL), entry)))
            .all().get();
        return name;
    }

    /** Serves "commit TOPIC PARTITIONS OFFSET GROUP...". */
    private static int commit(Admin admin, String[] words) throws Exception {
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        for (int partition = 0; partition < Integer.parseInt(words[2]); partition++) {
            offsets.put(new TopicPartition(words[1], partition), new OffsetAndMetadata(Long.parseLong(words[3])));
        }
        List<KafkaFuture<Void>> commits = new ArrayList<>();
        for (String group : Arrays.copyOfRange(words, 4, words.length)) {
            commits.add(admin.alterConsumerGroupOffsets(group, offsets).all());
        }
        for (KafkaFuture<Void> commit : commits) {
            commit.get();
        }
        return commits.size();
    }

    private static String retain(Admin admin, String topic, String millis) throws Exception {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        AlterConfigOp set = new AlterConfigOp(new ConfigEntry("retention.ms", millis), AlterConfigOp.OpType.SET);
        admin.incrementalAlterConfigs(Map.of(resource, List.of(set))).all().get();
        return millis;
    }

    /** Gives the offset of a record whose transaction stays open until this process ends. */
    private static long openTransaction(String address, String topic) throws Exception {
        Map<String, Object> settings =
            Map.of("bootstrap.servers", address, "transactional.id", topic, "transaction.timeout.ms", 900_000);
        KafkaProducer<String, String> producer =
            new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
        producer.initTransactions();
        producer.beginTransaction();
        return producer.send(new ProducerRecord<>(topic, 0, null, "record")).get().offset();
    }

    /** Starts a member of a share group, which polls until this process ends. */
    private static String joinShareGroup(String address, String group, String topic) {
        Map<String, Object> settings = Map.of("bootstrap.servers", address, "group.id", group);
        new Thread(() -> {
            try (KafkaShareConsumer<byte[], byte[]> consumer =
                    new KafkaShareConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
                consumer.subscribe(List.of(topic));
                while (true) {
                    consumer.poll(Duration.ofSeconds(5));
                }
            }
        }).start();
        return group;
    }
}
