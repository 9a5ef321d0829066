import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * KeyProducer BROKER TOPIC...: with default settings, sends each hexadecimal key on standard input
 * to each topic, with the value "java".
 */
public final class KeyProducer {
    private KeyProducer() {}

    public static void main(String[] args) throws Exception {
        var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        var keys = in.lines().map(HexFormat.of()::parseHex).toList();
        byte[] value = "java".getBytes(StandardCharsets.UTF_8);
        Map<String, Object> config = Map.of("bootstrap.servers", args[0]);
        var bytes = new ByteArraySerializer();
        try (var producer = new KafkaProducer<>(config, bytes, bytes)) {
            for (int index = 1; index < args.length; index++) {
                String topic = args[index];
                var records = keys.stream().map(key -> new ProducerRecord<>(topic, key, value));
                for (var sent : records.map(producer::send).toList()) {
                    sent.get();
                }
            }
        }
    }
}
