package assignor.kafka.internal;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;

/** A request to the library in the making. src/message.rs describes the format. */
public final class Request {
    private ByteBuffer buffer = allocate(4096);

    public Request(String name) {
        text(name);
    }

    public Request number(int number) {
        room(Integer.BYTES).putInt(number);
        return this;
    }

    public Request longNumber(long number) {
        room(Long.BYTES).putLong(number);
        return this;
    }

    Request numbers(int[] numbers) {
        return numbers(numbers, 0, numbers.length);
    }

    Request numbers(int[] numbers, int start, int count) {
        number(count);
        int length = Math.multiplyExact(count, Integer.BYTES);
        room(length).asIntBuffer().put(numbers, start, count);
        buffer.position(buffer.position() + length);
        return this;
    }

    /** Writes what remains of {@code bytes}, which may be null, without using it up. */
    public Request bytes(ByteBuffer bytes) {
        if (bytes == null) {
            return number(-1);
        }
        number(bytes.remaining()).room(bytes.remaining()).put(bytes.duplicate());
        return this;
    }

    public Request text(String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        number(bytes.length).room(bytes.length).put(bytes);
        return this;
    }

    byte[] array() {
        return buffer.array();
    }

    int length() {
        return buffer.position();
    }

    private ByteBuffer room(int length) {
        if (buffer.remaining() < length) {
            int capacity = Math.addExact(buffer.capacity(), Math.max(buffer.capacity(), length));
            buffer = allocate(capacity).put(buffer.flip());
        }
        return buffer;
    }

    private static ByteBuffer allocate(int capacity) {
        return ByteBuffer.allocate(capacity).order(ByteOrder.LITTLE_ENDIAN);
    }
}
