sendq_library(transport sendq_system PkgConfig::curl)
