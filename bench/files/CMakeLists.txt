# What the suite's sections on files need besides `weir`: the web log's generator, and two jobs as a user writes them.

add_executable(weir-web-log web_log.cpp)
weir_add_job(web_job SOURCES web_job.cpp)
weir_add_job(distinct_job SOURCES distinct_job.cpp)
