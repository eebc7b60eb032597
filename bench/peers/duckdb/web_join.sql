select l.user as key, l.time as left_time, l.path as left_id, r.time as right_time, r.path as right_id
from {left} l join {right} r on l.user = r.user and r.time between l.time and l.time + interval 1 minute
