package assignor.kafka.internal;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** A request to the library in the making. src/message.rs describes the format. */
public final class Request {
    int[] numbers = new int[512];
    int numberCount;
    byte[] bytes = new byte[4096];
    int byteCount;

    public Request(String name) {
        text(name);
    }

    public Request number(int number) {
        int place = addNumbers(1);
        numbers[place] = number;
        return this;
    }

    public Request longNumber(long number) {
        return number((int) number).number((int) (number >> 32));
    }

    Request numbers(int[] list) {
        return numbers(list, 0, list.length);
    }

    Request numbers(int[] list, int start, int count) {
        int place = number(count).addNumbers(count);
        System.arraycopy(list, start, numbers, place, count);
        return this;
    }

    /** Writes what remains of {@code buffer}, which may be null, without using it up. */
    public Request bytes(ByteBuffer buffer) {
        if (buffer == null) {
            return number(-1);
        }
        int place = number(buffer.remaining()).addBytes(buffer.remaining());
        buffer.duplicate().get(bytes, place, buffer.remaining());
        return this;
    }

    public Request text(String text) {
        return bytes(ByteBuffer.wrap(text.getBytes(StandardCharsets.UTF_8)));
    }

    /** Makes room for more numbers, and returns the place of the first. */
    private int addNumbers(int count) {
        numberCount = Math.addExact(numberCount, count);
        if (numberCount > numbers.length) {
            numbers = Arrays.copyOf(numbers, Math.addExact(numberCount, numbers.length));
        }
        return numberCount - count;
    }

    private int addBytes(int count) {
        byteCount = Math.addExact(byteCount, count);
        if (byteCount > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.addExact(byteCount, bytes.length));
        }
        return byteCount - count;
    }
}
