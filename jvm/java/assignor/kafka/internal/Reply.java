package assignor.kafka.internal;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** The part of the library's reply that is yet to be read. src/message.rs describes the format. */
public final class Reply {
    private final int[] numbers;
    private final byte[] bytes;
    private final String refusal;
    private int nextNumber;
    private int nextByte;

    /** Copies the reply at this address. */
    Reply(FlatMemory memory, int address) {
        numbers = memory.readWords(address, memory.readInt(address));
        nextNumber = 1;
        bytes = memory.readBytes(number(), number());
        ByteBuffer reason = bytes();
        refusal = reason == null ? null : StandardCharsets.UTF_8.decode(reason).toString();
    }

    /** Why the library gave no answer, or null if it gave one. */
    String refusal() {
        return refusal;
    }

    public int number() {
        return numbers[nextNumber++];
    }

    public long longNumber() {
        return Integer.toUnsignedLong(number()) | (long) number() << 32;
    }

    public String text() {
        return StandardCharsets.UTF_8.decode(bytes()).toString();
    }

    public int[] numbers() {
        int count = number();
        nextNumber += count;
        return Arrays.copyOfRange(numbers, nextNumber - count, nextNumber);
    }

    /** Lists of numbers, after their count. */
    public int[][] lists() {
        int[][] lists = new int[number()][];
        Arrays.setAll(lists, list -> numbers());
        return lists;
    }

    /** The next run of bytes, or null if the library sent none. */
    public ByteBuffer bytes() {
        int length = number();
        if (length < 0) {
            return null;
        }
        nextByte += length;
        return ByteBuffer.wrap(Arrays.copyOfRange(bytes, nextByte - length, nextByte));
    }
}
