package assignor.kafka.internal;

/** Says why the library gave no usable result. */
public final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;

    public Failure(String reason) {
        super(reason);
    }

    public Failure(String reason, Throwable cause) {
        super(reason, cause);
    }
}
