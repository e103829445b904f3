// The style of the report's page. Lines differ by their dashes too, so it prints in black and
// white.
#pragma once

namespace weir::report {

// It is a pattern for Markup, so its braces are doubled.
inline constexpr const char* kPageStyle = R"(<style>
@page {{ size: A4; margin: 14mm 14mm 16mm;
  @bottom-right {{ content: counter(page) " / " counter(pages); font: 8pt sans-serif; color: #555 }} }}
html {{ font: 14px/1.4 system-ui, sans-serif; color: #1b1f24; background: #fff;
  print-color-adjust: exact; -webkit-print-color-adjust: exact }}
body {{ max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }}
h1 {{ font-size: 1.8rem; margin: 0 }}
h2 {{ font-size: 1.3rem; margin: 1.8rem 0 .5rem; border-bottom: 2px solid; break-after: avoid }}
h3 {{ font-size: 1.1rem; margin: 1.3rem 0 .3rem; break-after: avoid }}
h4 {{ font-size: 1rem; margin: .8rem 0 .2rem; break-after: avoid }}
p {{ margin: .3rem 0 }}
a {{ color: inherit }}
small, .faint, figcaption {{ color: #555; font-weight: normal }}
.caveat {{ border-left: 3px solid #b26a00; background: #fff6e5; padding: .3rem .6rem }}
table {{ width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }}
th, td {{ padding: .14rem .5rem; text-align: left; vertical-align: top;
  border-bottom: 1px solid #dde1e6 }}
th {{ border-bottom-color: #666; overflow-wrap: break-word }}
tr, figure {{ break-inside: avoid }}
.whole {{ white-space: nowrap }}
.name {{ min-width: 7em }}
.days :is(td, th) + :is(td, th), .number {{ text-align: right }}
.days th {{ overflow-wrap: anywhere }}
.days td:first-child {{ white-space: nowrap; width: 1% }}
.days .none td {{ text-align: left; background: #eceef1; font-style: italic }}
.good {{ color: #17692f }}
.bad {{ color: #b3261e; font-weight: bold }}
figure {{ margin: .3rem 0 .6rem }}
figure > svg {{ width: 100%; display: block }}
figcaption {{ font-size: .9rem; padding-left: 7% }}
figcaption span {{ margin-right: 1.2rem }}
figcaption :is(svg, i) {{ display: inline-block; width: 24px; height: 8px; margin-right: .3rem }}
text {{ font-size: 10px; fill: #555 }}
text.y {{ text-anchor: end }}
.grid {{ stroke: #c9ced6; stroke-width: .6 }}
.gap {{ fill: #dfe2e7; background: #dfe2e7 }}
.excursion {{ fill: #f3b5b0; background: #f3b5b0 }}
.line, .range {{ fill: none; stroke-width: 1.6; stroke-linecap: round; stroke-linejoin: round }}
.range {{ opacity: .35 }}
.s0 {{ stroke: #1857b8 }}
.s1 {{ stroke: #1b1f24 }}
.s2 {{ stroke: #b85c00 }}
.s3 {{ stroke: #1c7c54 }}
.line.s1 {{ stroke-dasharray: 6 3 }}
.line.s2 {{ stroke-dasharray: 2 3 }}
.line.s3 {{ stroke-dasharray: 8 3 1 3 }}
@media screen {{ section {{ content-visibility: auto; contain-intrinsic-size: auto 60rem }} }}
@media screen and (max-width: 40rem) {{ table {{ display: block; overflow-x: auto }} }}
@media print {{
  html {{ font-size: 8.5pt; line-height: 1.3 }}
  body {{ max-width: none; margin: 0; padding: 0 }}
  section {{ break-inside: avoid }}
  a {{ text-decoration: none }}
}}
</style>)";

}  // namespace weir::report
