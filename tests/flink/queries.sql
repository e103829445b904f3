-- Each query runs as it stands on Flink and on Weir. `-- NAME` begins one. Those named `differs_*`
-- show a difference that docs/reference/sql.md lists; all others must give the same rows.

-- projection
SELECT n, id, v * 9 / 5 + 32 AS v, v AS plain, UPPER(site) || '-' || id AS label,
  CASE WHEN v > 12 THEN 'high' WHEN v > 6 THEN 'fair' END AS band, COALESCE(w, -1) AS w
FROM readings WHERE (w IS NULL OR w NOT BETWEEN 3 AND 6) AND id LIKE 'd%' AND n NOT IN (4, 5)

-- tumble
SELECT id, window_start, window_end, window_time, COUNT(*) AS records, COUNT(w) AS known,
  SUM(w) AS total, AVG(v) AS mean, MIN(v) AS low, MAX(v) - MIN(v) AS spread
FROM TABLE(TUMBLE(TABLE readings, DESCRIPTOR(ts), INTERVAL '1' MINUTE))
GROUP BY id, window_start, window_end, window_time

-- tumble_without_key
SELECT window_start, COUNT(DISTINCT w) AS kinds, COUNT(*) FILTER (WHERE v > 10) AS high,
  STDDEV_SAMP(v) AS deviation, VAR_SAMP(v) AS scatter
FROM TUMBLE(TABLE readings, DESCRIPTOR(ts), INTERVAL '2' MINUTES)
GROUP BY window_start, window_end

-- hop_having
SELECT site, id, window_end, MAX(v) AS top
FROM TABLE(HOP(TABLE readings, DESCRIPTOR(ts), INTERVAL '20' SECONDS, INTERVAL '1' MINUTE))
WHERE w > 1 GROUP BY site, id, window_start, window_end HAVING COUNT(*) > 3 AND MAX(v) > 12

-- hop_computed_and_null_key
SELECT MOD(w, 3) AS w, window_end, SUM(w) AS total, COUNT(*) AS records
FROM TABLE(HOP(TABLE readings, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '3' MINUTES))
GROUP BY MOD(w, 3), window_start, window_end

-- session
SELECT id, window_start, window_end, COUNT(*) AS records
FROM TABLE(SESSION(TABLE readings PARTITION BY id, DESCRIPTOR(ts), INTERVAL '10.5' SECONDS))
GROUP BY id, window_start, window_end

-- session_where
SELECT id, window_start, window_end, COUNT(*) AS records
FROM TABLE(SESSION(TABLE readings PARTITION BY id, DESCRIPTOR(ts), INTERVAL '10.5' SECONDS))
WHERE v > 6 GROUP BY id, window_start, window_end

-- windows_of_windows
SELECT id, window_end, MAX(total) AS top
FROM TABLE(TUMBLE((
    SELECT id, window_time AS moment, SUM(v) AS total
    FROM TABLE(TUMBLE(TABLE readings, DESCRIPTOR(ts), INTERVAL '30' SECONDS))
    GROUP BY id, window_start, window_end, window_time
  ), DESCRIPTOR(moment), INTERVAL '2' MINUTES))
GROUP BY id, window_start, window_end

-- windows_under_a_coarser_key
SELECT site, window_end, MAX(total) AS top, COUNT(*) AS parts
FROM TABLE(TUMBLE((
    SELECT site, id, window_time AS moment, SUM(v) AS total
    FROM TABLE(TUMBLE(TABLE readings, DESCRIPTOR(ts), INTERVAL '1' MINUTE))
    GROUP BY site, id, window_start, window_end, window_time
  ), DESCRIPTOR(moment), INTERVAL '3' MINUTES))
GROUP BY site, window_start, window_end

-- union_all
SELECT n, v AS x FROM readings WHERE v > 15 UNION ALL SELECT n, -flow FROM flows WHERE flow < 2

-- window_over_a_union
SELECT id, window_end, SUM(x) AS total
FROM TABLE(TUMBLE((
    SELECT * FROM (SELECT id, ts, v AS x FROM readings UNION ALL SELECT pump, ts, flow FROM flows)
  ), DESCRIPTOR(ts), INTERVAL '1' MINUTE))
GROUP BY id, window_start, window_end

-- over_range
SELECT n, v - AVG(v) OVER recent AS excess, MAX(w) OVER recent AS top, COUNT(*) OVER recent AS seen
FROM readings WHERE v > 2
WINDOW recent AS (PARTITION BY id ORDER BY ts RANGE BETWEEN INTERVAL '30' SECONDS PRECEDING AND CURRENT ROW)

-- over_rows
SELECT n, SUM(w) OVER recent AS total, MIN(v) OVER recent AS low FROM readings
WINDOW recent AS (PARTITION BY id ORDER BY ts ROWS BETWEEN 20 PRECEDING AND CURRENT ROW)

-- over_unbounded
SELECT n, SUM(v) OVER so_far AS total, FIRST_VALUE(w) OVER so_far AS opening,
  LAST_VALUE(w) OVER so_far AS closing
FROM readings WINDOW so_far AS (PARTITION BY site ORDER BY ts)

-- over_lag
SELECT n, LAG(w) OVER so_far AS one_back, LAG(n, 2, -1) OVER so_far AS two_back
FROM readings WINDOW so_far AS (PARTITION BY id ORDER BY ts)

-- over_row_number
SELECT n, ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts) AS place FROM readings

-- over_windows
SELECT * FROM (
  SELECT id, window_end,
    SUM(total) OVER (PARTITION BY id ORDER BY window_time ROWS 2 PRECEDING) AS three
  FROM (
    SELECT id, window_end, window_time, SUM(v) AS total
    FROM TABLE(TUMBLE(TABLE readings, DESCRIPTOR(ts), INTERVAL '1' MINUTE))
    GROUP BY id, window_start, window_end, window_time))
WHERE three > 200

-- interval_join
SELECT r.n, f.n AS partner, v + flow AS together FROM readings r JOIN flows f
ON r.id = f.pump AND f.ts BETWEEN r.ts - INTERVAL '4' SECOND AND r.ts + INTERVAL '7' SECOND

-- interval_join_in_where
SELECT r.n, f.n AS partner FROM readings r, flows f
WHERE r.id = f.pump AND r.w = f.w AND f.ts > r.ts AND r.ts > f.ts - INTERVAL '1' MINUTE
  AND f.flow < r.v

-- left_join
SELECT r.n, f.n AS partner FROM readings r LEFT JOIN flows f
ON r.id = f.pump AND r.v > 5 AND f.flow > 3
  AND f.ts BETWEEN r.ts - INTERVAL '5' SECOND AND r.ts + INTERVAL '5' SECOND

-- left_join_into_the_past
SELECT r.n FROM readings r LEFT JOIN flows f
ON r.id = f.pump AND f.ts BETWEEN r.ts - INTERVAL '80' SECOND AND r.ts - INTERVAL '70' SECOND
WHERE f.n IS NULL

-- self_join
SELECT a.n, b.n AS partner FROM readings a JOIN (SELECT n, site, id, ts FROM readings WHERE v > 9) b
ON a.site = b.site AND a.id <> b.id AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '3' SECOND

-- three_way_join
SELECT r.n, f.n AS flow_n, g.n AS later_n FROM readings r
JOIN flows f ON r.id = f.pump AND f.ts BETWEEN r.ts AND r.ts + INTERVAL '9' SECOND
JOIN readings g ON r.id = g.id AND g.ts BETWEEN r.ts - INTERVAL '6' SECOND AND r.ts + INTERVAL '6' SECOND

-- join_of_windows
SELECT a.id, a.window_end, a.total, b.flow FROM (
  SELECT id, window_start, window_end, SUM(v) AS total
  FROM TABLE(TUMBLE(TABLE readings, DESCRIPTOR(ts), INTERVAL '1' MINUTE))
  GROUP BY id, window_start, window_end) a
JOIN (
  SELECT pump, window_start, window_end, SUM(flow) AS flow
  FROM TABLE(TUMBLE(TABLE flows, DESCRIPTOR(ts), INTERVAL '1' MINUTE))
  GROUP BY pump, window_start, window_end) b
ON a.id = b.pump AND a.window_start = b.window_start AND a.window_end = b.window_end

-- temporal_join
SELECT r.n, s.target FROM readings r LEFT JOIN setpoints FOR SYSTEM_TIME AS OF r.ts AS s
ON r.id = s.id

-- table_join
SELECT n, l.id, v - high AS excess FROM readings r JOIN limits l ON r.id = l.id WHERE v > l.high

-- match_rise
SELECT * FROM readings MATCH_RECOGNIZE (
  PARTITION BY id ORDER BY ts
  MEASURES A.n AS began, COUNT(U.n) AS rises, LAST(U.v) AS peak, AVG(U.v) AS mean, D.n AS ended
  ONE ROW PER MATCH AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A U+ D)
  DEFINE U AS U.v > COALESCE(LAST(U.v, 1), A.v), D AS D.v < LAST(U.v))

-- match_skip_to_next_row
SELECT * FROM readings MATCH_RECOGNIZE (
  PARTITION BY id ORDER BY ts
  MEASURES FIRST(H.n) AS began, SUM(H.v) AS total, L.n AS ended
  AFTER MATCH SKIP TO NEXT ROW
  PATTERN (H{2,} L) DEFINE H AS H.v > 8, L AS L.v <= 8)

-- match_skip_to_last
SELECT * FROM readings MATCH_RECOGNIZE (
  PARTITION BY id ORDER BY ts
  MEASURES A.n AS began, LAST(B.n) AS turn, C.n AS ended
  AFTER MATCH SKIP TO LAST B
  PATTERN (A B+ C) DEFINE B AS B.v < 12, C AS C.v >= 12)

-- match_skip_to_first
SELECT * FROM readings MATCH_RECOGNIZE (
  PARTITION BY id ORDER BY ts
  MEASURES A.n AS began, FIRST(B.n) AS turn, C.n AS ended
  AFTER MATCH SKIP TO FIRST B
  PATTERN (A B+ C) DEFINE B AS B.v < 12, C AS C.v >= 12)

-- match_within
SELECT * FROM readings MATCH_RECOGNIZE (
  PARTITION BY id ORDER BY ts
  MEASURES A.n AS began, C.n AS ended
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A B*? C) WITHIN INTERVAL '20' SECOND
  DEFINE A AS A.v < 6, C AS C.v > A.v + 9)

-- match_running_sum
SELECT * FROM readings MATCH_RECOGNIZE (
  PARTITION BY site ORDER BY ts
  MEASURES FIRST(A.n) AS began, COUNT(A.n) AS records, B.n AS ended
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A+ B) DEFINE A AS SUM(A.v) < 40, B AS SUM(A.v) + B.v >= 40)

-- over_matches
SELECT id, moment,
  COUNT(*) OVER (PARTITION BY id ORDER BY moment RANGE INTERVAL '2' MINUTES PRECEDING) AS jumps
FROM readings MATCH_RECOGNIZE (
  PARTITION BY id ORDER BY ts MEASURES MATCH_ROWTIME() AS moment
  AFTER MATCH SKIP PAST LAST ROW PATTERN (A B) DEFINE B AS B.v > A.v + 5)

-- differs_in_division
SELECT n, w / 2 AS half FROM readings

-- differs_in_the_average_of_integers
SELECT id, window_end, AVG(w) AS mean
FROM TABLE(TUMBLE(TABLE readings, DESCRIPTOR(ts), INTERVAL '1' MINUTE))
GROUP BY id, window_start, window_end

-- differs_at_exactly_one_gap
SELECT id, window_start, window_end
FROM TABLE(SESSION(TABLE readings PARTITION BY id, DESCRIPTOR(ts), INTERVAL '10' SECONDS))
GROUP BY id, window_start, window_end

-- differs_for_peers_in_a_range
SELECT n, COUNT(*) OVER (ORDER BY ts RANGE INTERVAL '10' SECONDS PRECEDING) AS seen
FROM (SELECT n, ts FROM readings UNION ALL SELECT n, ts FROM flows)

-- differs_in_the_default_of_lag
SELECT n, LAG(w, 1, -1) OVER (PARTITION BY id ORDER BY ts) AS one_back FROM readings

-- differs_in_the_default_skip
SELECT * FROM readings MATCH_RECOGNIZE (
  PARTITION BY id ORDER BY ts MEASURES A.n AS began
  PATTERN (A B) DEFINE A AS A.v > 5, B AS B.v > 5)
