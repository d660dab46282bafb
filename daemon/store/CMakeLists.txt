sendq_library(store sendq_policy PkgConfig::sqlite)
