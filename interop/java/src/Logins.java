import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.MessageDigest;
import java.security.Provider;
import java.security.Security;
import java.time.Instant;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.security.auth.callback.CallbackHandler;
import javax.security.sasl.SaslServer;
import javax.security.sasl.SaslServerFactory;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.apache.kafka.common.security.plain.PlainLoginModule;

/** Stand-ins for an OAuth server and for the check that MSK's brokers make. Their secrets are made up. */
public final class Logins {
    private Logins() {}

    /** Starts a server on loopback that gives one client an unsigned token, and returns its URL. */
    static String serveTokens(String keystore, String password) throws IOException, GeneralSecurityException {
        KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
        keys.init(KeyStore.getInstance(new File(keystore), password.toCharArray()), password.toCharArray());
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(keys.getKeyManagers(), null, null);
        HttpsServer server = HttpsServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.setHttpsConfigurator(new HttpsConfigurator(tls));
        server.createContext("/token", exchange -> {
            String form = new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.UTF_8);
            String login = "Basic " + Base64.getEncoder().encodeToString(bytes("ops:oauth-secret"));
            boolean isKnown = login.equals(exchange.getRequestHeaders().getFirst("Authorization"))
                && form.equals("grant_type=client_credentials&scope=kafka");
            byte[] body = bytes(isKnown
                ? "{\"access_token\": \"" + token() + "\", \"expires_in\": 600}"
                : "{\"error\": \"invalid_client\"}");
            exchange.sendResponseHeaders(isKnown ? 200 : 401, body.length);
            exchange.getResponseBody().write(body);
            exchange.close();
        });
        server.start();
        return "https://127.0.0.1:" + server.getAddress().getPort() + "/token";
    }

    private static String token() {
        Base64.Encoder base64 = Base64.getUrlEncoder().withoutPadding();
        long now = Instant.now().getEpochSecond();
        String claims = "{\"sub\": \"ops\", \"iat\": %d, \"exp\": %d}".formatted(now - 1, now + 600);
        return base64.encodeToString(bytes("{\"alg\": \"none\"}")) + "." + base64.encodeToString(bytes(claims)) + ".";
    }

    private static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    /** Naming this login module in a listener's settings gives it the mechanism AWS_MSK_IAM. */
    public static final class Iam extends PlainLoginModule {
        static {
            Security.addProvider(new IamProvider());
        }

        public Iam() {}
    }

    private static final class IamProvider extends Provider {
        private static final long serialVersionUID = 1;

        IamProvider() {
            super("IAM", "1", "Checks AWS Signature Version 4");
            put("SaslServerFactory.AWS_MSK_IAM", IamServer.class.getName());
        }
    }

    /** Accepts one key and session token in one region, if the request is signed as AWS specifies. */
    public static final class IamServer implements SaslServer, SaslServerFactory {
        private boolean isComplete;

        public IamServer() {}

        @Override
        public byte[] evaluateResponse(byte[] response) {
            Map<String, String> fields = new TreeMap<>();
            Pattern.compile("\"([^\"]+)\":\"([^\"]*)\"")
                .matcher(new String(response, StandardCharsets.UTF_8))
                .results()
                .forEach(pair -> fields.put(pair.group(1), pair.group(2)));
            try {
                isComplete = signature(fields.get("x-amz-date")).equals(fields.get("x-amz-signature"))
                    && "token-secret".equals(fields.get("x-amz-security-token"));
            } catch (GeneralSecurityException error) {
                throw new IllegalStateException(error);
            }
            if (!isComplete) {
                throw new SaslAuthenticationException("Access denied");
            }
            return bytes("{\"version\":\"2020_10_22\",\"request-id\":\"1\"}");
        }

        private static String signature(String time) throws GeneralSecurityException {
            String scope = time.substring(0, 8) + "/eu-west-1/kafka-cluster/aws4_request";
            Map<String, String> query = new TreeMap<>(Map.of(
                "Action", "kafka-cluster:Connect",
                "X-Amz-Algorithm", "AWS4-HMAC-SHA256",
                "X-Amz-Credential", "MADEUP/" + scope,
                "X-Amz-Date", time,
                "X-Amz-Expires", "900",
                "X-Amz-Security-Token", "token-secret",
                "X-Amz-SignedHeaders", "host"));
            String parameters = query.entrySet().stream()
                .map(pair -> pair.getKey() + "=" + URLEncoder.encode(pair.getValue(), StandardCharsets.UTF_8))
                .collect(Collectors.joining("&"));
            String request = String.join("\n", "GET", "/", parameters, "host:127.0.0.1\n", "host", hash(""));
            byte[] key = bytes("AWS4aws-secret");
            for (String part : scope.split("/")) {
                key = sign(key, part);
            }
            return HexFormat.of().formatHex(sign(key, String.join("\n", "AWS4-HMAC-SHA256", time, scope, hash(request))));
        }

        private static String hash(String text) throws GeneralSecurityException {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes(text)));
        }

        private static byte[] sign(byte[] key, String text) throws GeneralSecurityException {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(key, "HmacSHA256"));
            return mac.doFinal(bytes(text));
        }

        @Override
        public SaslServer createSaslServer(
                String mechanism, String protocol, String server, Map<String, ?> settings, CallbackHandler handler) {
            return new IamServer();
        }

        @Override
        public String[] getMechanismNames(Map<String, ?> settings) {
            return new String[] {getMechanismName()};
        }

        @Override
        public String getMechanismName() {
            return "AWS_MSK_IAM";
        }

        @Override
        public boolean isComplete() {
            return isComplete;
        }

        @Override
        public String getAuthorizationID() {
            return "MADEUP";
        }

        @Override
        public byte[] unwrap(byte[] incoming, int offset, int length) {
            throw new IllegalStateException("no security layer");
        }

        @Override
        public byte[] wrap(byte[] outgoing, int offset, int length) {
            throw new IllegalStateException("no security layer");
        }

        @Override
        public Object getNegotiatedProperty(String name) {
            return null;
        }

        @Override
        public void dispose() {}
    }
}
