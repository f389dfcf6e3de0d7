"""The texts and the JavaScript functions that the tests of both browsers use."""

SOURCE = "😀 他每天早上都去公圆跑步。\nCảm ơn bạn đã chia sẽ."
TARGET = SOURCE.replace("圆", "园").replace("sẽ", "sẻ")
#: About 20,000 characters, with one error on every fifth line.
LONG_TEXT = ("他每天早上都去公圆跑步。\n" + ("今天的天气很好，我们一起出去玩。" * 2 + "\n") * 4) * 140
SUBTITLES = (
    "1\r\n00:00:01,000 --> 00:00:02,000\r\n😀 我{}经到家了。\r\n\r\n2\r\n00:00:03,000 --> 00:00:04,000\r\n{}\r\n"
)

GET_VIEW = """async () => {
    const { EditorView } = await import("/page/vendor/codemirror.js");
    return EditorView.findFromDOM(document.getElementById("editor"));
}"""
#: CodeMirror renders only the visible lines, so the DOM does not have the whole text.
GET_TEXT = f"async () => (await ({GET_VIEW})()).state.doc.toString()"
PASTE_TEXT = """text => {
    const event = new ClipboardEvent("paste", { clipboardData: new DataTransfer(), bubbles: true, cancelable: true });
    event.clipboardData.setData("text/plain", text);
    document.getElementById("text").dispatchEvent(event);
}"""
#: Applies seeded random actions to the draft, then undoes and redoes them all. Returns the violated invariants.
RUN_RANDOM_ACTIONS = """async runCount => {
    const modules = ["editor", "commands", "state", "vendor/codemirror"].map(name => import(`/page/${name}.js`));
    const page = Object.assign({}, ...await Promise.all(modules));
    const { view, listFindings, ignoredField } = page, text = "公圆，".repeat(8), failures = [];
    let seed = 1;
    const getRandom = limit => (seed = seed * 48271 % 2147483647) % limit;
    const getSnapshot = () => view.state.doc + view.state.field(ignoredField).map(JSON.stringify).sort().join();
    const actions = [
        finding => finding && page.acceptFinding(view, finding, ["园", "", "园子"][getRandom(3)]),
        finding => finding && page.ignoreFinding(view, finding, getRandom(5) === 0),
        finding => finding && page.ignoreFinding(view, finding, false),
        () => page.restoreIgnored(view),
        () => page.undo(view),
        () => page.redo(view),
        () => {
            const [from, to] = [0, 1].map(() => getRandom(view.state.doc.length + 1)).sort((a, b) => a - b);
            page.dispatchUndoStep(view, { changes: { from, to, insert: ["", "圆"][getRandom(2)] } });
        },
    ];
    for (let run = 0; run < runCount; run++) {
        view.setState(page.createState(text, []));
        for (let step = 0; step < 12; step++) {
            const edit = { original: "圆", replacement: "园", alternatives: [], kind: "sound", severity: "error" };
            const matches = [...view.state.doc.toString().matchAll("圆")];
            const findings = matches.map(({ index }) => ({ from: index, to: index + 1, edit }));
            view.dispatch({ effects: page.setFindings.of(findings) });
            actions[getRandom(actions.length)](listFindings(view.state)[getRandom(4)]);
            const ranges = [...listFindings(view.state), ...view.state.field(ignoredField).filter(entry => entry.to)];
            if (ranges.some(({ from, to }) => view.state.sliceDoc(from, to) !== "圆")) failures.push(["range", run]);
        }
        const [snapshot, depth] = [getSnapshot(), page.undoDepth(view.state)];
        while (page.undo(view));
        if (getSnapshot() !== text) failures.push(["undo", run]);
        for (let step = 0; step < depth; step++) page.redo(view);
        if (getSnapshot() !== snapshot) failures.push(["redo", run]);
    }
    return failures;
}"""
