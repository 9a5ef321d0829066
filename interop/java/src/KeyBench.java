import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import org.apache.kafka.clients.producer.internals.BuiltInPartitioner;

/**
 * KeyBench PARTITIONS PASSES: partitions the hexadecimal keys on standard input again and again,
 * and prints each pass's nanoseconds and the sum of its partitions.
 */
public final class KeyBench {
    private KeyBench() {}

    public static void main(String[] args) {
        var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        byte[][] keys = in.lines().map(HexFormat.of()::parseHex).toArray(byte[][]::new);
        int partitions = Integer.parseInt(args[0]);
        long[] nanoseconds = new long[Integer.parseInt(args[1])];
        long[] sums = new long[nanoseconds.length];
        // Packs the keys together, without the garbage that reading left between them.
        System.gc();
        for (int pass = 0; pass < sums.length; pass++) {
            long start = System.nanoTime();
            sums[pass] = sumOfPartitions(keys, partitions);
            nanoseconds[pass] = System.nanoTime() - start;
        }
        for (int pass = 0; pass < sums.length; pass++) {
            System.out.println(nanoseconds[pass] + " " + sums[pass]);
        }
    }

    private static long sumOfPartitions(byte[][] keys, int partitions) {
        long sum = 0;
        for (byte[] key : keys) {
            sum += BuiltInPartitioner.partitionForKey(key, partitions);
        }
        return sum;
    }
}
