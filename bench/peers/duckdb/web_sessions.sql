with marked as (
       select "user", time, amount,
              coalesce(time - lag(time) over (partition by "user" order by time) >= interval 30 second, true) as opens
       from {events}),
     numbered as (select *, sum(opens::int) over (partition by "user" order by time) as visit from marked)
select "user" as key, min(time) as window_start, max(time) + interval 30 second as window_end,
       count(*) as count, sum(amount) as sum, min(amount) as min, max(amount) as max, 'result' as change
from numbered group by "user", visit
