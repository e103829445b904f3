#include <doctest/doctest.h>
#include <link.h>
#include <unistd.h>

#include <cstddef>
#include <cstring>

#include "config/plugins.h"
#include "plan/destinations.h"
#include "plugin/bridge.h"
#include "plugin/catalogue.h"
#include "plugin/edited.h"
#include "plugin/output.h"
#include "plugin/plugin.h"

namespace weir::test {
namespace {

using doctest::Contains;
using ProbeHeader = ElfW(Ehdr);

doctest::String refusal_at(const std::string& path) {
  const auto loaded = plugin::load_plugin(path);
  return loaded ? "accepted" : loaded.error().message.c_str();
}

doctest::String refusal_of(std::string_view bytes, mode_t mode = 0644) {
  return refusal_at(Workspace().write("p.so", bytes, mode));
}

template <typename T>
std::string poked(std::size_t offset, T value) {
  std::string bytes = probe_bytes();
  std::memcpy(&bytes.at(offset), &value, sizeof value);
  return bytes;
}

std::size_t manifest_offset() {
  return probe_bytes().find(std::string("probe-a").append(25, '\0')) -
         offsetof(WeirPlugin, version);
}

bool is_mapped(std::string_view bytes) {
  return bytes_of("/proc/self/maps").find(plugin::Library::hash_of(bytes)) != std::string::npos;
}

std::string configuration(std::string_view plugins, std::string_view body) {
  return "plugins: " + std::string(plugins) +
         "\nsources: {s: {topic: in}}\npipelines:\n  p:\n    from: s\n    " + std::string(body);
}

config::Loaded load_in(const Workspace& scratch, std::string_view plugins, std::string_view body) {
  return config::load_text(configuration(plugins, body), scratch.folder() + "/weir.yaml");
}

doctest::String said(const config::Loaded& loaded) {
  return config::format_diagnostics(loaded.diagnostics).c_str();
}

constexpr std::string_view kUsesProbe = "steps: [set: {x: 'PROBE_echo (v)'}]";

TEST_CASE("a file that is no sound plugin is refused with the cause") {
  const std::string& probe = probe_bytes();
  CHECK(refusal_of(probe) == "accepted");
  CHECK(refusal_of("#!/bin/sh\n") == "it is not a shared object");
  CHECK(refusal_at("/nowhere/p.so") == Contains("No such file"));
  CHECK(refusal_of(poked(offsetof(ProbeHeader, e_machine), std::uint16_t{EM_RISCV})) ==
        Contains("built for the architecture"));
  CHECK(refusal_of(poked(manifest_offset() + offsetof(WeirPlugin, interface_version), 2)) ==
        Contains("version 2 of the plugin interface, and this Weir speaks version 1"));
  CHECK(refusal_of(poked(manifest_offset(), 8)) == Contains("`size`"));
  CHECK(refusal_of(edited(probe, "weir_plugin", "other")) == "it does not export `weir_plugin`");
  CHECK(refusal_of(edited(probe, "libstdc++.so.6", "libabsent.so.6")) ==
        Contains("it cannot be loaded: libabsent.so.6"));
  CHECK(refusal_of(edited(probe, "probe_sum", "avg")) == "the name `avg` is built into Weir");
  CHECK(refusal_of(edited(probe, "probe_sum", "round")) == "the name `round` is built into Weir");
  CHECK(refusal_of(edited(probe, "probe_sum", "probe_dot")) == "it offers `probe_dot` twice");
  CHECK(refusal_of(edited(probe, "probe_sum", "Sum")) == Contains("`Sum` is no name"));
}

TEST_CASE("a plugin that is cut short anywhere is refused") {
  const Workspace scratch;
  const std::string_view probe = probe_bytes();
  for (std::size_t kept = 0; kept < probe.size(); kept += 1 + (kept / 4)) {
    CHECK(refusal_at(scratch.write("p.so", probe.substr(0, kept))) == "it is cut short");
  }
  CHECK(refusal_of(probe.substr(0, probe.size() - 1)) == "it is cut short");
}

TEST_CASE("a plugin that others could change is refused") {
  CHECK(refusal_of(probe_bytes(), 0646) == Contains("it is writable by others"));
  const Workspace scratch;
  const std::string path = scratch.write("p.so", probe_bytes());
  ::chmod(scratch.folder().c_str(), 0777);
  CHECK(refusal_at(path) == Contains("its folder"));
  ::chmod(scratch.folder().c_str(), 01777);
  CHECK(refusal_at(path) == "accepted");
  if (::chown(path.c_str(), 12345, 12345) == 0) {
    CHECK(refusal_at(path) == Contains("user 12345 owns it"));
  }
  REQUIRE(::mkfifo((path + ".pipe").c_str(), 0600) == 0);
  CHECK(refusal_at(path + ".pipe") == "it is not a regular file");
}

TEST_CASE("definitions from older and newer headers are read, and unsound ones refused") {
  struct Newer {
    WeirFunction table{.size = sizeof(Newer), .state_version = 7, .most_arguments = 3};
    std::uint64_t more = 1;
  } newer;
  CHECK(plugin::read_definition<WeirFunction>(&newer, 0)->most_arguments == 3);
  newer.table.size = offsetof(WeirFunction, least_arguments);
  CHECK(plugin::read_definition<WeirFunction>(&newer, 0)->state_version == 7);
  CHECK(plugin::read_definition<WeirFunction>(&newer, 0)->most_arguments == 0);
  newer.table.flags = 64;
  CHECK_FALSE(plugin::read_definition<WeirFunction>(&newer, WEIR_NUMERIC));
  CHECK(plugin::adapt(newer.table, nullptr).error().message == "lacks `call`");
  CHECK_FALSE(plugin::adapt(WeirAggregate{}, "empty", nullptr));

  Arena arena;
  CHECK(plugin::from_plugin({99, 0, {}}, arena).is_null());
  CHECK(plugin::from_plugin({WEIR_TEXT, 4, {.text = nullptr}}, arena).is_null());
  CHECK(plugin::from_plugin({WEIR_TIME, 0, {.integer = INT64_MAX}}, arena).is_null());
}

TEST_CASE("a plugin is loaded once, survives its file, and goes with its last user") {
  const Workspace scratch;
  const std::string bytes = edited(probe_bytes(), "probe-a", "once");
  std::shared_ptr<const ScalarFunction> echo;
  {
    const auto first = plugin::load_plugin(scratch.write("p.so", bytes));
    const auto second = plugin::load_plugin(scratch.write("q.so", bytes));
    CHECK((*first)->library == (*second)->library);
    echo = (*first)->registry.functions.at("probe_echo");
  }
  scratch.write("p.so", std::string(bytes.size(), '\0'));
  Arena arena;
  const Value seven = Value::integer(7);
  CHECK(echo->call({&seven, 1}, arena) == seven);
  CHECK(is_mapped(bytes));
  echo.reset();
  CHECK_FALSE(is_mapped(bytes));
}

TEST_CASE("a plugin that the dynamic linker will not unload is not taken for the next") {
  const Workspace scratch;
  {
    const std::string bytes = edited(probe_bytes(), "probe-a", "stuck");
    const auto stuck = plugin::load_plugin(scratch.write("p.so", bytes));
    Dl_info where{};
    const plugin::Library& library = *(*stuck)->library;
    REQUIRE(::dladdr(library.definition(library.manifest().offers[0]), &where) != 0);
    REQUIRE(::dlopen(where.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE) != nullptr);
  }
  const auto next =
      plugin::load_plugin(scratch.write("p.so", edited(probe_bytes(), "STV1", "STV9")));
  CHECK((*next)->registry.aggregates.at("probe_sum")->properties().state_version == 0x39565453);
}

TEST_CASE("only the plugins that a configuration uses are loaded") {
  const Workspace scratch;
  const std::string bytes = edited(probe_bytes(), "probe-a", "lazy");
  scratch.write("p.so", bytes);
  const config::Loaded idle = load_in(scratch, ".", "steps: [set: {probe_echo: round(v)}]");
  REQUIRE(idle.plan);
  CHECK_FALSE(is_mapped(bytes));
  config::Loaded busy = load_in(scratch, ".", kUsesProbe);
  REQUIRE(busy.plan);
  CHECK(is_mapped(bytes));
  busy.plan.reset();
  CHECK_FALSE(is_mapped(bytes));
}

TEST_CASE("a refusal is an error for a listed file, and a warning for one in a folder") {
  const Workspace scratch;
  scratch.write("a.so", probe_bytes());
  scratch.write("b.so", edited(probe_bytes(), "probe-a", "probe-b"));
  scratch.write("c.so", "junk");
  const config::Loaded folder = load_in(scratch, "[., a.so]", kUsesProbe);
  REQUIRE(folder.plan);
  CHECK(folder.diagnostics.size() == 2);
  CHECK(said(folder) == Contains("b.so is refused: the name `probe_sum` is taken by /"));
  CHECK(said(folder) == Contains("c.so is refused: it is not a shared object"));
  CHECK(said(load_in(scratch, "[a.so, c.so]", kUsesProbe)) ==
        Contains("weir.yaml:1:17: error: the plugin /"));
  CHECK(said(load_in(scratch, "[a.so, '']", kUsesProbe)) == Contains("error"));
}

TEST_CASE("a saved configuration finds the very plugin that it ran") {
  const Workspace scratch;
  const std::string bytes = edited(probe_bytes(), "probe-a", "saved");
  scratch.write("p.so", bytes);
  const std::string expanded = load_in(scratch, "p.so", kUsesProbe).plan->expanded;
  const auto version = [&] {
    const config::Loaded loaded = config::load_saved(expanded, scratch.folder());
    return loaded.plan ? loaded.plan->plugins.at(0)->library->manifest().version : "none";
  };
  scratch.write("p.so", probe_bytes());
  CHECK(version() == "probe-a");
  scratch.write("p.so", "junk");
  CHECK(version() == "none");
  scratch.write(plugin::copy_name(plugin::Library::hash_of(bytes)), bytes);
  CHECK(version() == "saved");
  CHECK(config::load_saved(expanded, scratch.folder()).plan->expanded == expanded);
}

TEST_CASE("an output's options are checked, and its secrets go nowhere") {
  const Workspace scratch;
  const std::string path = scratch.write("p.so", probe_bytes());
  const auto problem = [&](std::string_view output) {
    const doctest::String text = said(load_in(scratch, "p.so", "to: " + std::string(output)));
    CHECK_FALSE(text == Contains("hunter2"));
    return text;
  };
  CHECK(problem("{probe: {key: hunter2}}") == Contains("the output `probe` needs `path`"));
  CHECK(problem("{probe: {path: a, kye: hunter2}}") == Contains("no option `kye`; it takes path,"));
  CHECK(problem("{probe: {path: a, key: a,hunter2}}") == Contains("no option of this name"));
  CHECK(problem("{probe: {path: a, timeout: soon}}") == Contains("must be a duration"));
  CHECK(problem("{probe: {path: a, key: hunter2, timeout: 2m}}") == Contains("patient with ***"));
  CHECK(problem("{probe: a, qos: 1}") == Contains("unknown key `qos`"));
  CHECK(problem("{porbe: {key: hunter2}}") == Contains("unknown key `porbe`"));
  CHECK(problem("[probe: a, probe: {path: b, key: hunter2}]") == Contains("needs a `name`"));
  CHECK(problem("[{probe: a, name: x}, {probe: b, name: x}]") == Contains("of an earlier `probe`"));
  CHECK(problem("{probe: a, name: x/y}") == Contains("cannot hold a `/`"));

  const auto plan =
      load_in(scratch, "p.so", "to: [{probe: {path: a, key: hunter2}}, out, {probe: b, name: x}]")
          .plan;
  REQUIRE(plan);
  CHECK(plan->expanded.find("hunter2") == std::string::npos);
  CHECK(config::load_saved(plan->expanded).plan);

  scratch.write("p.so", edited(probe_bytes(), "probe-a", "probe-b"));
  const auto swapped = config::swap_plugin(*plan, *plugin::load_plugin(path)).plan;
  REQUIRE(swapped);
  std::string queues;
  plan::for_each_destination(*swapped, [&](const auto& destination) {
    queues += destination->name + " " + destination->kind->library->manifest().version + " " +
              std::string(destination->options.get().member("path").as_text()) + "; ";
  });
  CHECK(queues == "$probe/p probe-b a; $probe:x/p probe-b b; ");

  scratch.write("p.so", edited(probe_bytes(), std::string("key\0", 4), "pin"));
  CHECK(said(config::swap_plugin(*plan, *plugin::load_plugin(path))) ==
        Contains("no option `key`"));
}

TEST_CASE("the output `file` appends whole lines, also after a torn one") {
  const Workspace scratch;
  const auto plan = load_in(scratch, WEIR_SHIPPED_PLUGINS, "to: {file: logs/out}").plan;
  REQUIRE(plan);
  plugin::Channel channel(plan->pipelines[0].outputs[0].plugin()->destination);
  const std::vector<plugin::Message> batch = {{.payload = "1"}, {.payload = "2"}};
  CHECK(doctest::String(channel.send(batch).cause.c_str()) == Contains("logs/out: No such file"));
  std::filesystem::create_directory(scratch.folder() + "/logs");
  const std::string path = scratch.write("logs/out", "torn");
  CHECK(channel.send(batch).count == 2);
  CHECK(bytes_of(path) == "torn\n1\n2\n");
  std::filesystem::remove(path);
  CHECK(channel.send(batch).count == 2);
  CHECK(bytes_of(path) == "1\n2\n");
}

}  // namespace
}  // namespace weir::test
