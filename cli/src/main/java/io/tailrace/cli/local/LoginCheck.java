package io.tailrace.cli.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.tailrace.cli.rest.ConnectClient;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.container.ContainerRequestFilter;
import jakarta.ws.rs.container.PreMatching;
import jakarta.ws.rs.core.HttpHeaders;
import jakarta.ws.rs.core.Response;
import java.security.MessageDigest;
import java.util.Map;
import org.apache.kafka.connect.rest.ConnectRestExtension;
import org.apache.kafka.connect.rest.ConnectRestExtensionContext;

/**
 * Has a worker refuse every request without the {@link LocalLogin}. Connect's own extension exempts
 * the paths on which workers call each other, which a lone worker never does.
 */
@PreMatching
public final class LoginCheck implements ConnectRestExtension, ContainerRequestFilter {
  /** The worker's key for {@code user:password}. */
  static final String KEY = "tailrace.rest.login";

  private byte[] expected = {};

  @Override
  public void configure(Map<String, ?> worker) {
    expected =
        ConnectClient.authorization(requireNonNull(worker.get(KEY), KEY).toString())
            .getBytes(UTF_8);
  }

  @Override
  public void register(ConnectRestExtensionContext context) {
    context.configurable().register(this);
  }

  @Override
  public void filter(ContainerRequestContext request) {
    String given = request.getHeaderString(HttpHeaders.AUTHORIZATION);
    if (given == null || !MessageDigest.isEqual(given.getBytes(UTF_8), expected)) {
      request.abortWith(
          Response.status(Response.Status.UNAUTHORIZED)
              .header(HttpHeaders.WWW_AUTHENTICATE, "Basic realm=\"tailrace\"")
              .build());
    }
  }

  @Override
  public String version() {
    return String.valueOf(getClass().getPackage().getImplementationVersion());
  }

  @Override
  public void close() {}
}
