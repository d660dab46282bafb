// Usage: bare_curl URL COUNT IN_FLIGHT [CA_FILE]
// Prints the requests a second that libcurl makes with no store and no guard: the ceiling.

#include <curl/curl.h>
#include <fmt/format.h>

#include <chrono>
#include <string>
#include <vector>

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  int count = std::stoi(argv[2]);
  int started = 0;
  const std::string body(512, 'x');
  curl_slist* headers = curl_slist_append(nullptr, "Content-Type: application/json");
  curl_slist_append(headers, "Idempotency-Key: 00000000-0000-4000-8000-000000000000");
  CURLM* multi = curl_multi_init();
  auto start = std::chrono::steady_clock::now();
  for (; started < std::stoi(argv[3]); ++started) {
    CURL* easy = curl_easy_init();
    curl_easy_setopt(easy, CURLOPT_URL, argv[1]);
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, body.c_str());
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(
        easy, CURLOPT_WRITEFUNCTION,
        +[](char*, std::size_t, std::size_t size, void*) { return size; });
    curl_easy_setopt(easy, CURLOPT_CAPATH, nullptr);
    if (argc > 4) curl_easy_setopt(easy, CURLOPT_CAINFO, argv[4]);
    curl_multi_add_handle(multi, easy);
  }
  for (int done = 0, unused = 0; done < count;) {
    curl_multi_poll(multi, nullptr, 0, 1000, nullptr);
    curl_multi_perform(multi, &unused);
    while (const CURLMsg* message = curl_multi_info_read(multi, &unused)) {
      if (message->data.result != CURLE_OK) return 1;
      CURL* easy = message->easy_handle;
      curl_multi_remove_handle(multi, easy);
      ++done;
      if (started++ < count) curl_multi_add_handle(multi, easy);
    }
  }
  fmt::print(
      "{:.0f}\n",
      count / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}
