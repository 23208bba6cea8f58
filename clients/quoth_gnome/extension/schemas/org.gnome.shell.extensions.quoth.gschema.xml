<?xml version="1.0" encoding="UTF-8"?>
<schemalist>
  <schema id="org.gnome.shell.extensions.quoth" path="/org/gnome/shell/extensions/quoth/">
    <key name="shortcut" type="s">
      <default>"&lt;Super&gt;x"</default>
      <summary>Hold to dictate, or tap for hands-free</summary>
    </key>
    <key name="language" type="s">
      <default>""</default>
      <summary>Language codes to choose among, such as "en, de"; empty for the daemon's setting</summary>
    </key>
    <key name="glossary" type="s">
      <default>""</default>
      <summary>Names and terms, with commas between them; empty for the daemon's setting</summary>
    </key>
  </schema>
</schemalist>
