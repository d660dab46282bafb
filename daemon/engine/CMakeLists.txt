sendq_library(engine sendq_config sendq_store Threads::Threads)
