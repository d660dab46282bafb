sendq_library(ui sendq_client Threads::Threads)
embed_folder(sendq_ui page client/ui/page_files.hpp)
