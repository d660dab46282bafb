sendq_library(config sendq_policy PkgConfig::toml)
