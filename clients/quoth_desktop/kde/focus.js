// Runs inside KWin, and tells `quoth desktop` which window is active. Plasma 5 calls windows clients.
/* global workspace, callDBus */

function report(window) {
    callDBus('org.quoth.Desktop', '/org/quoth/Desktop', 'org.quoth.Desktop', 'Focus', window ? `${window.internalId}` : '');
}

(workspace.windowActivated || workspace.clientActivated).connect(report);
report(workspace.activeWindow || workspace.activeClient);
