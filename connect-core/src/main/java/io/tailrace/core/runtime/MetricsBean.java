package io.tailrace.core.runtime;

import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.Map;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A task's metrics in JMX, as {@code io.tailrace:type=TYPE,connector="NAME",task=N}. */
public final class MetricsBean implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(MetricsBean.class);
  private static final MBeanServer SERVER = ManagementFactory.getPlatformMBeanServer();

  /** An abandoned task may end after its successor has taken the name. Guarded by itself. */
  private static final Map<String, MetricsBean> OWNERS = new HashMap<>();

  private final String name;

  private MetricsBean(String name) {
    this.name = name;
  }

  /** Registers an object whose public interface is named {@code ...MXBean}. */
  public static MetricsBean register(String type, String connector, int task, Object metrics) {
    MetricsBean bean =
        new MetricsBean(
            "io.tailrace:type=%s,connector=%s,task=%s"
                .formatted(type, ObjectName.quote(connector), task));
    synchronized (OWNERS) {
      try {
        ObjectName name = new ObjectName(bean.name);
        if (SERVER.isRegistered(name)) {
          SERVER.unregisterMBean(name);
        }
        SERVER.registerMBean(metrics, name);
        OWNERS.put(bean.name, bean);
      } catch (JMException e) {
        LOG.warn("The metrics {} are not available", bean.name, e);
      }
    }
    return bean;
  }

  /** A value as Kafka's clients spell it in the names of their own MBeans. */
  public static String kafkaTag(String value) {
    return value.matches("[\\w%. \t-]*") ? value : ObjectName.quote(value);
  }

  @Override
  public void close() {
    synchronized (OWNERS) {
      try {
        if (OWNERS.remove(name, this)) {
          SERVER.unregisterMBean(new ObjectName(name));
        }
      } catch (JMException e) {
        LOG.warn("The metrics {} could not be removed", name, e);
      }
    }
  }
}
