select "{key}" as key, time_bucket(interval {seconds} second, time) as window_start,
       window_start + interval {seconds} second as window_end,
       count(*) as count, sum(amount) as sum, min(amount) as min, max(amount) as max, 'result' as change
from {events} group by 1, 2
