import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * Many of Java's consumers in one JVM, for a rollout too large to give each its own.
 *
 * <p>The arguments are a topic, and then settings as KEY=VALUE. Each line of the input is "start
 * NAME", with any settings of that pod's own after it, or "close NAME". Each line of the output is
 * "TIME NAME assigned|revoked|lost PARTITION...", with the time in microseconds since the Unix epoch.
 */
public final class Pods {
    private Pods() {}

    public static void main(String[] args) throws IOException {
        Map<String, Object> settings = new HashMap<>(Map.of(
            "enable.auto.commit", "false",
            "enable.metrics.push", "false",
            "fetch.max.wait.ms", "5000"));
        GroupMember.addSettings(settings, args, 1);
        Map<String, Pod> pods = new HashMap<>();
        BufferedReader input =
            new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            String[] words = line.split(" ");
            if (words[0].equals("start")) {
                Pod pod = new Pod(words[1], args[0], settings);
                GroupMember.addSettings(pod.settings, words, 2);
                pods.put(words[1], pod);
                Thread thread = new Thread(pod);
                thread.setDaemon(true);
                thread.start();
            } else {
                pods.remove(words[1]).closing = true;
            }
        }
        System.exit(0);
    }

    private static final class Pod implements Runnable, ConsumerRebalanceListener {
        private final String name;
        private final String topic;
        private final Map<String, Object> settings;
        private volatile boolean closing;

        Pod(String name, String topic, Map<String, Object> shared) {
            this.name = name;
            this.topic = topic;
            settings = new HashMap<>(shared);
            settings.put("client.id", name);
        }

        @Override
        public void run() {
            ByteArrayDeserializer bytes = new ByteArrayDeserializer();
            try (KafkaConsumer<byte[], byte[]> consumer = new KafkaConsumer<>(settings, bytes, bytes)) {
                consumer.subscribe(List.of(topic), this);
                while (!closing) {
                    consumer.poll(Duration.ofMillis(100));
                }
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
                .map(partition -> " " + partition.partition())
                .collect(Collectors.joining());
            long time = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
            System.out.println(time + " " + name + " " + event + list);
        }
    }
}
