import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;

/**
 * One KRaft node, with its data in the folder given as the argument. It answers each line of
 * standard input with "ok VALUE" or "error CAUSE", and halts when that input ends.
 * A cluster is one such process for each node, and {@link ClusterAdmin} has its further requests.
 */
public final class Broker {
    private static final String ALONE = """
        process.roles=broker,controller
        node.id=1
        listeners=PLAINTEXT://%1$s,CONTROLLER://%2$s
        controller.quorum.voters=1@%2$s
        """;

    private static final String SETTINGS = """
        controller.listener.names=CONTROLLER
        log.dirs=%s
        auto.create.topics.enable=false
        offsets.topic.num.partitions=1
        offsets.topic.replication.factor=1
        group.min.session.timeout.ms=500
        group.consumer.min.heartbeat.interval.ms=100
        group.consumer.min.session.timeout.ms=500
        group.initial.rebalance.delay.ms=0
        # A busy machine must not get its only broker fenced.
        broker.session.timeout.ms=120000
        log.cleaner.dedupe.buffer.size=2097152
        log.index.size.max.bytes=65536
        """;

    private final Path folder;
    private KafkaRaftServer server;
    private Admin admin;
    private KafkaProducer<String, String> producer;

    private Broker(Path folder) {
        this.folder = folder;
    }

    public static void main(String[] args) throws Exception {
        // The coordinator's log is the tests' witness of who led each generation.
        System.setProperty("org.slf4j.simpleLogger.log.org.apache.kafka.coordinator.group", "info");
        System.setErr(new PrintStream(System.err, true) {
            @Override
            public void println(String line) {
                super.println(ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now()) + " " + line);
            }
        });
        PrintStream replies = System.out;
        System.setOut(System.err);

        Broker broker = new Broker(Path.of(args[0]));
        // Requests run on another thread, so that a stuck one cannot hide the end of the input.
        ExecutorService worker = Executors.newSingleThreadExecutor();
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))
            .lines()
            .forEach(line -> worker.execute(() -> replies.println(broker.reply(line.split(" ")))));
        Runtime.getRuntime().halt(0);
    }

    private String reply(String[] words) {
        try {
            return "ok " + switch (words[0]) {
                case "start" -> start();
                case "node" -> startNode(words[1], Files.readString(folder.resolve("node.properties")));
                case "restart" -> restart(words[1]);
                case "connect" -> connect(words[1]);
                case "create" -> create(words[1], Integer.parseInt(words[2]));
                case "place" -> awaitLeaders(words[1], ClusterAdmin.place(admin, words));
                case "grow" -> grow(words[1], Integer.parseInt(words[2]));
                case "produce" ->
                    produce(words[1], Integer.parseInt(words[2]), Integer.parseInt(words[3]));
                case "committed" -> committed(words[1]);
                case "configure" -> configure(words[1], words[2], words[3]);
                case "describe" -> describe(words[1]);
                default -> ClusterAdmin.reply(admin, words);
            };
        } catch (Exception | LinkageError error) {
            error.printStackTrace();
            return "error " + error.toString().replace('\n', ' ');
        }
    }

    private String start() throws Exception {
        String address;
        String controller;
        InetAddress loopback = InetAddress.getByName("127.0.0.1");
        try (ServerSocket first = new ServerSocket(0, 1, loopback);
             ServerSocket second = new ServerSocket(0, 1, loopback)) {
            address = "127.0.0.1:" + first.getLocalPort();
            controller = "127.0.0.1:" + second.getLocalPort();
        }
        startNode(Uuid.randomUuid().toString(), ALONE.formatted(address, controller));
        return connect(address);
    }

    /** Starts a node whose own settings add to the common ones, or replace them. */
    private String startNode(String clusterId, String ownSettings) throws Exception {
        String settings = SETTINGS.formatted(folder.resolve("data")) + ownSettings;
        String file = Files.writeString(folder.resolve("server.properties"), settings).toString();
        String[] format = {"format", "--cluster-id=" + clusterId, "--config", file};
        StorageTool.execute(format, System.err);
        startServer();
        return clusterId;
    }

    private void startServer() throws Exception {
        String file = folder.resolve("server.properties").toString();
        server = new KafkaRaftServer(KafkaConfig.fromProps(Utils.loadProps(file)), Time.SYSTEM);
        server.startup();
    }

    /** Stops the node, and starts it on the same data with one more KEY=VALUE setting. */
    private String restart(String setting) throws Exception {
        server.shutdown();
        server.awaitShutdown();
        Files.writeString(folder.resolve("server.properties"), setting + "\n", StandardOpenOption.APPEND);
        startServer();
        admin.listConsumerGroupOffsets("warm-up").all().get();
        return setting;
    }

    private String connect(String address) throws Exception {
        admin = Admin.create(Map.of("bootstrap.servers", address));
        producer = new KafkaProducer<>(
            Map.of("bootstrap.servers", address, "linger.ms", "0"),
            new StringSerializer(),
            new StringSerializer());
        // The first request about a group creates the offsets topic and loads the coordinator.
        admin.listConsumerGroupOffsets("warm-up").all().get();
        return address;
    }

    private int create(String topic, int partitions) throws Exception {
        admin.createTopics(List.of(new NewTopic(topic, Optional.of(partitions), Optional.empty()))).all().get();
        return awaitLeaders(topic, partitions);
    }

    private int grow(String topic, int partitions) throws Exception {
        admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(partitions))).all().get();
        return awaitLeaders(topic, partitions);
    }

    /** Retries for as long as it takes: the harness holds the deadline. */
    private int awaitLeaders(String topic, int partitions) throws Exception {
        Map<TopicPartition, OffsetSpec> ends = new HashMap<>();
        for (int partition = 0; partition < partitions; partition++) {
            ends.put(new TopicPartition(topic, partition), OffsetSpec.latest());
        }
        while (true) {
            try {
                return admin.listOffsets(ends).all().get().size();
            } catch (ExecutionException error) {
                if (!(error.getCause() instanceof RetriableException)) {
                    throw error;
                }
                Thread.sleep(50);
            }
        }
    }

    private long produce(String topic, int partition, int records) throws Exception {
        Future<RecordMetadata> last = null;
        for (int record = 0; record < records; record++) {
            last = producer.send(new ProducerRecord<>(topic, partition, null, "record"));
        }
        return last.get().offset() + 1;
    }

    /** Sets one of a group's own settings, and waits until the broker has it. */
    private String configure(String group, String key, String value) throws Exception {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.GROUP, group);
        AlterConfigOp set = new AlterConfigOp(new ConfigEntry(key, value), AlterConfigOp.OpType.SET);
        admin.incrementalAlterConfigs(Map.of(resource, List.of(set))).all().get();
        while (!value.equals(
                admin.describeConfigs(List.of(resource)).all().get().get(resource).get(key).value())) {
            Thread.sleep(50);
        }
        return value;
    }

    /** Gives the group's type and state, then "CLIENT,TOPIC:PARTITION,..." for each member. */
    private String describe(String group) throws Exception {
        ConsumerGroupDescription found;
        try {
            found = admin.describeConsumerGroups(List.of(group)).all().get().get(group);
        } catch (ExecutionException error) {
            if (error.getCause() instanceof GroupIdNotFoundException) {
                return "Unknown Dead";
            }
            throw error;
        }
        StringBuilder line = new StringBuilder(found.type() + " " + found.groupState());
        for (MemberDescription member : found.members()) {
            line.append(' ').append(member.clientId());
            for (TopicPartition held : member.assignment().topicPartitions()) {
                line.append(',').append(held.topic()).append(':').append(held.partition());
            }
        }
        return line.toString();
    }

    private long committed(String group) throws Exception {
        return admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata().get()
            .values().stream().mapToLong(OffsetAndMetadata::offset).sum();
    }
}
