-- What decides whether the table c is carried, as the record Standing reads it. It locks nothing.
WITH lineage AS (
  ${lineage})
SELECT json_build_object(
  'lineage', (SELECT json_agg(json_build_object(
      'id', oid, 'schema', nspname, 'name', relname, 'logged', logged, 'own', own) ORDER BY depth, oid)
    FROM lineage),
  'need', (
    ${identity}),
  'entries', ARRAY(
    SELECT json_build_object('publication', p.pubname, 'oid', e.oid, 'filter', e.prqual,
      'columns', e.prattrs::int2[], 'generated', to_json(p) ->> 'pubgencols' = 's')
    FROM pg_publication p, LATERAL (
      -- A table that a publication of all tables lists is an exception from it.
      SELECT 0 AS rank, p.oid, NULL::text AS prqual, NULL::int2vector AS prattrs
      WHERE p.puballtables AND NOT EXISTS (
        SELECT FROM lineage l JOIN pg_publication_rel r ON r.prrelid = l.oid WHERE l.own AND r.prpubid = p.oid)
      UNION ALL
      SELECT 1, s.oid, NULL, NULL
      FROM lineage l JOIN pg_publication_namespace s ON s.pnnspid = l.relnamespace
      WHERE l.own AND s.pnpubid = p.oid
      UNION ALL
      SELECT 2 + l.depth, r.oid, r.prqual::text, r.prattrs
      FROM lineage l JOIN pg_publication_rel r ON r.prrelid = l.oid
      WHERE l.own AND r.prpubid = p.oid AND NOT p.puballtables
      ORDER BY 1, 2 LIMIT 1) e))
