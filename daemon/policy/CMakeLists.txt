sendq_library(policy sendq_schema)
