foreach(part policy config store engine system transport api)
  add_subdirectory(${part})
endforeach()

sendq_library(daemon sendq_api sendq_transport)
add_executable(sendqd main.cpp)
target_link_libraries(sendqd PRIVATE sendq_daemon)
