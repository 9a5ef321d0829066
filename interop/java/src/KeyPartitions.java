import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.stream.Collectors;
import org.apache.kafka.clients.producer.internals.BuiltInPartitioner;

/** Prints where Java puts each key. The format is in interop/partitioners/src/lib.rs. */
public final class KeyPartitions {
    private KeyPartitions() {}

    public static void main(String[] args) {
        var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        System.out.println("java");
        System.out.println(in.lines().map(KeyPartitions::answer).collect(Collectors.joining("\n")));
    }

    private static String answer(String line) {
        String[] words = line.split(" ");
        // KafkaProducer does not call the hash for a record without a key.
        if (words[1].equals("null")) {
            return "-";
        }
        byte[] key = HexFormat.of().parseHex(words[1].substring("0x".length()));
        return String.valueOf(BuiltInPartitioner.partitionForKey(key, Integer.parseInt(words[0])));
    }
}
