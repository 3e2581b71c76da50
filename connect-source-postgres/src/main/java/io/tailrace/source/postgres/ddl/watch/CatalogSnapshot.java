package io.tailrace.source.postgres.ddl.watch;

import io.tailrace.core.config.Findings;
import io.tailrace.postgres.description.Uncarried;
import io.tailrace.source.postgres.catalog.CatalogObject;
import io.tailrace.source.postgres.catalog.XidSnapshot;
import io.tailrace.source.postgres.config.CatalogSettings;
import io.tailrace.source.postgres.describe.DescriptionReader;
import io.tailrace.source.postgres.describe.DescriptionSet;
import io.tailrace.source.postgres.setup.BreakCauses;
import io.tailrace.source.postgres.setup.SelectionChecks;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/**
 * The catalog as one transaction saw it.
 *
 * @param objects every object, selected or not
 * @param descriptions of at least the selected objects that have changed since the previous
 *     snapshot. Their index covers all selected objects
 */
public record CatalogSnapshot(
    XidSnapshot xids,
    List<CatalogObject> objects,
    DescriptionSet descriptions,
    Uncarried uncarried,
    BreakCauses causes,
    Findings findings) {

  /** Describes all that is selected, in a transaction that sees one state of the catalog. */
  public static CatalogSnapshot take(Connection inSnapshot, DescriptionReader reader)
      throws SQLException {
    List<CatalogObject> objects = CatalogObject.all(inSnapshot);
    List<String> roots =
        objects.stream().filter(it -> it.isRoot(reader.settings())).map(CatalogObject::id).toList();
    return of(inSnapshot, reader.settings(), objects, reader.read(inSnapshot, roots));
  }

  static CatalogSnapshot of(
      Connection inSnapshot,
      CatalogSettings settings,
      List<CatalogObject> objects,
      DescriptionSet descriptions)
      throws SQLException {
    Findings findings = new Findings();
    BreakCauses causes =
        new SelectionChecks(settings, inSnapshot, objects, findings).whileRunning();
    descriptions.strayBytes().causes().forEach(causes::add);
    Uncarried uncarried =
        new UncarriedFinder(settings, descriptions.index()).read(inSnapshot, objects);
    return new CatalogSnapshot(
        XidSnapshot.of(inSnapshot), objects, descriptions, uncarried, causes, findings);
  }
}
