// A self-signed certificate, for tests of TLS.
#pragma once

#include <doctest/doctest.h>

#include <string>

#include "support/mosquitto.h"

namespace weir::test {

// Makes NAME.crt and NAME.key, self-signed, so that each is its own authority.
inline std::string make_certificate(const Workspace& files, const std::string& name,
                                    const std::string& subject) {
  std::string stem = files.path(name);
  REQUIRE(Child({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                 "-nodes", "-subj", "/CN=" + name, "-addext", "subjectAltName=" + subject,
                 "-keyout", stem + ".key", "-out", stem + ".crt"},
                "/dev/null")
              .wait());
  return stem;
}

}  // namespace weir::test
