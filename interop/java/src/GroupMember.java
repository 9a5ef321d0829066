import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Java's consumer as a test member. CONTRIBUTING.md gives its arguments and its log. */
public final class GroupMember implements ConsumerRebalanceListener {
    private static final Map<String, String> ASSIGNORS = Map.of(
        "range", "RangeAssignor",
        "roundrobin", "RoundRobinAssignor",
        "roundrobin-java", "RoundRobinAssignor",
        "sticky", "StickyAssignor",
        "cooperative-sticky", "CooperativeStickyAssignor");

    private final KafkaConsumer<byte[], byte[]> consumer;
    private final int workPercent;

    private GroupMember(Map<String, Object> settings) {
        workPercent = Integer.parseInt(Objects.toString(settings.remove("work.percent"), "0"));
        consumer =
            new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    }

    public static void main(String[] args) throws InterruptedException {
        Map<String, Object> settings = new HashMap<>(Map.of(
            "group.protocol", "classic",
            "auto.offset.reset", "earliest",
            "enable.auto.commit", "false",
            "enable.metrics.push", "false",
            "metadata.max.age.ms", "2000"));
        addSettings(settings, args, 0);
        List<String> topics = List.of(settings.remove("topics").toString().split(","));
        new GroupMember(settings).run(topics);
    }

    /** Adds the KEY=VALUE words from the given index on. A strategy may be named by its label. */
    static void addSettings(Map<String, Object> settings, String[] words, int first) {
        for (String word : List.of(words).subList(first, words.length)) {
            String[] pair = word.split("=", 2);
            settings.put(pair[0], pair[0].equals("partition.assignment.strategy")
                ? Arrays.stream(pair[1].split(",")).map(GroupMember::className).toList()
                : pair[1]);
        }
    }

    /** The class that a strategy's label stands for. Any other name is a class already. */
    private static String className(String name) {
        String known = ASSIGNORS.get(name);
        return known == null ? name : "org.apache.kafka.clients.consumer." + known;
    }

    private void run(List<String> topics) throws InterruptedException {
        CompletableFuture<Void> inputEnded = CompletableFuture.runAsync(GroupMember::drainInput);
        try (consumer) {
            consumer.subscribe(topics, this);
            while (!inputEnded.isDone()) {
                consume(consumer.poll(Duration.ofMillis(100)));
            }
        }
    }

    private static void drainInput() {
        try {
            System.in.transferTo(OutputStream.nullOutputStream());
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    private void consume(ConsumerRecords<byte[], byte[]> records) throws InterruptedException {
        if (records.isEmpty()) {
            return;
        }
        for (ConsumerRecord<byte[], byte[]> record : records) {
            log("consumed " + record.offset() + " " + record.topic() + ":" + record.partition());
            if (workPercent > 0) {
                long cost = Long.parseLong(new String(record.value(), StandardCharsets.UTF_8));
                TimeUnit.MILLISECONDS.sleep(cost * workPercent / 100);
            }
        }
        try {
            consumer.commitSync();
        } catch (RebalanceInProgressException | CommitFailedException error) {
            // The next commit covers these records, or their next owner reads them again.
            System.err.println("not committed: " + error);
        }
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
        log("assigned", partitions);
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        log("revoked", partitions);
    }

    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
        log("lost", partitions);
    }

    private void log(String event, Collection<TopicPartition> partitions) {
        String list = partitions.stream()
            .map(partition -> " " + partition.topic() + ":" + partition.partition())
            .collect(Collectors.joining());
        log(event + " " + consumer.groupMetadata().generationId() + list);
    }

    private static void log(String line) {
        System.out.println(ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now()) + " " + line);
    }
}
