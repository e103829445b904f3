// libmicrohttpd, loaded when it is needed.
#pragma once

#include <microhttpd.h>

#include "output_support.h"

namespace weir::http {

struct Microhttpd {
  // Throws Later if the library is not installed.
  static const Microhttpd& get() {
    static const Microhttpd loaded;
    return loaded;
  }

  shipped::SystemLibrary library{"libmicrohttpd.so.12", "libmicrohttpd12"};
  WEIR_IMPORT(MHD_start_daemon);
  WEIR_IMPORT(MHD_stop_daemon);
  WEIR_IMPORT(MHD_run);
  WEIR_IMPORT(MHD_get_timeout);
  WEIR_IMPORT(MHD_get_daemon_info);
  WEIR_IMPORT(MHD_get_connection_info);
  WEIR_IMPORT(MHD_lookup_connection_value);
  WEIR_IMPORT(MHD_suspend_connection);
  WEIR_IMPORT(MHD_resume_connection);
  WEIR_IMPORT(MHD_create_response_from_buffer);
  WEIR_IMPORT(MHD_add_response_header);
  WEIR_IMPORT(MHD_queue_response);
  WEIR_IMPORT(MHD_destroy_response);
  WEIR_IMPORT(MHD_basic_auth_get_username_password);
  WEIR_IMPORT(MHD_free);
  WEIR_IMPORT(MHD_create_post_processor);
  WEIR_IMPORT(MHD_post_process);
  WEIR_IMPORT(MHD_destroy_post_processor);
};

}  // namespace weir::http
