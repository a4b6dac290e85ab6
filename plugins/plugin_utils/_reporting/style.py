"""The style sheet of the HTML page."""

STYLE = """
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1c2330; --soft: #5b6575; --line: #dde1e8;
  --bad: #b3261e; --bad-bg: #fde9e7; --warn: #855400; --warn-bg: #fff2d3; --good: #17693a; --good-bg: #e3f5e9;
  --note: #1d56a8; --note-bg: #e5eefc; }
@media (prefers-color-scheme: dark) { :root { --page: #12151b; --card: #1b2029; --ink: #e4e8ef; --soft: #9aa5b6;
  --line: #323a48; --bad: #ff9a91; --bad-bg: #45201e; --warn: #f2c363; --warn-bg: #3e3115; --good: #7fd8a0;
  --good-bg: #183526; --note: #93bcfb; --note-bg: #1b2e4d; } }
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 24px; max-width: 1280px; background: var(--page); color: var(--ink);
  font: 14px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { font-size: 22px; margin: 0; } h2 { font-size: 17px; margin: 0 0 10px; } h3 { font-size: 14px; margin: 14px 0 4px; }
p { margin: 6px 0; } a { color: var(--note); } nav a { margin-right: 14px; } ul { margin: 4px 0; padding-left: 18px; }
code { font: 12.5px ui-monospace, monospace; } small, .soft { color: var(--soft); font-weight: 400; }
section { background: var(--card); border: 1px solid var(--line); border-radius: 8px; padding: 16px; margin: 16px 0; }
summary { cursor: pointer; } section > details { margin-top: 10px; } details details { margin: 3px 0 3px 16px; }
.verdict { font-size: 16px; font-weight: 600; padding: 10px 14px; border-radius: 6px; margin: 0 0 12px; }
.tiles { display: flex; flex-wrap: wrap; gap: 10px; margin-bottom: 12px; }
.tile { flex: 1 1 110px; border-radius: 6px; padding: 8px 14px; } .tile b { display: block; font-size: 24px; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; overflow-wrap: break-word; }
th, td { text-align: left; vertical-align: top; padding: 5px 10px; border-bottom: 1px solid var(--line); }
thead th { color: var(--soft); font-size: 12.5px; font-weight: 600; vertical-align: bottom; }
tbody th { font-weight: 400; }
.badge { display: inline-block; border-radius: 10px; padding: 0 8px; font-size: 12.5px; white-space: nowrap; }
.grid { width: auto; } .grid tbody th { min-width: 220px; position: sticky; left: 0; background: var(--card); }
.grid .section { text-align: center; border-left: 1px solid var(--line); white-space: nowrap; }
.grid .column { text-align: center; border-left: 1px solid var(--line); padding: 6px 8px; }
.grid .column span { display: inline-block; max-width: 200px; overflow: hidden; text-overflow: ellipsis;
  white-space: nowrap; color: var(--ink); font-weight: 400; vertical-align: bottom; }
.grid.wide .column span { writing-mode: vertical-rl; transform: rotate(180deg); max-height: 200px; }
.grid .mark { text-align: center; font-weight: 700; border-left: 1px solid var(--line); }
.grid td:first-of-type { max-width: 420px; }
.grid ul { max-height: 220px; overflow-y: auto; }
.legend { color: var(--soft); font-size: 12.5px; } .legend span { display: inline-block; margin: 4px 14px 0 0; }
.legend b { display: inline-block; width: 20px; margin-right: 4px; text-align: center; border-radius: 4px; }
.finding { border-top: 1px solid var(--line); padding: 8px 0; } .finding p { margin: 3px 0; }
.error, .failed, .blocked, .missing { color: var(--bad); background: var(--bad-bg); }
.warning, .drifted, .added, .removed, .adopted { color: var(--warn); background: var(--warn-bg); }
.passed, .in_sync, .present { color: var(--good); background: var(--good-bg); }
.info, .updated, .unowned { color: var(--note); background: var(--note-bg); }
.zero, .skipped, .unread, .unclear, .controller { color: var(--soft); background: var(--page); }
.absent { color: var(--soft); }
@media (max-width: 600px) { body { padding: 10px; } .grid tbody th { min-width: 140px; } }
"""
