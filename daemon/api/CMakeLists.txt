sendq_library(api sendq_system)
