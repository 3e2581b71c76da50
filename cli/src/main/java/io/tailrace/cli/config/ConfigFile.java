package io.tailrace.cli.config;

import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.tailrace.cli.control.CommandException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;

/** Reads a connector's configuration as it is sent to Connect: bare, or in a name and a config. */
public final class ConfigFile {
  private static final ObjectMapper JSON =
      JsonMapper.builder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .build();

  private ConfigFile() {}

  /** The settings, with the wrapper's name among them. */
  public static Map<String, String> read(Path file) {
    JsonNode root = parse(file);
    JsonNode config = root.has("config") ? root.get("config") : root;
    if (!config.hasNonNull(ConnectorKind.CLASS)) {
      throw new CommandException(
          file + " is not a connector's configuration: it has no " + ConnectorKind.CLASS + ".");
    }
    Map<String, String> settings = new LinkedHashMap<>();
    if (root.hasNonNull("name")) {
      settings.put("name", root.get("name").asText());
    }
    for (Map.Entry<String, JsonNode> setting : config.properties()) {
      if (setting.getValue().isContainerNode()) {
        throw new CommandException(
            "%s: Connect takes only a string for %s. Write a list as \"a, b\"."
                .formatted(file, setting.getKey()));
      }
      if (!setting.getValue().isNull()) {
        settings.put(setting.getKey(), setting.getValue().asText());
      }
    }
    return settings;
  }

  private static JsonNode parse(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      return JSON.readTree(in);
    } catch (JsonProcessingException e) {
      // The parser's own message may quote a password.
      JsonLocation at = Objects.requireNonNullElse(e.getLocation(), JsonLocation.NA);
      throw new CommandException(
          "%s is not valid JSON at line %d, column %d. Look for a missing or extra comma or quote, a comment, a repeated key, or text that is not UTF-8."
              .formatted(file, at.getLineNr(), at.getColumnNr()),
          e);
    } catch (NoSuchFileException e) {
      throw new CommandException("There is no file " + file + ".", e);
    } catch (IOException e) {
      throw new CommandException(file + " cannot be read (" + e + ").", e);
    }
  }
}
