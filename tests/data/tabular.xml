<?xml version="1.0" encoding="utf-8"?>
<ICD10CM.tabular>
  <version>2026</version>
  <chapter>
    <name>19</name>
    <section id="S00-T07">
      <diag>
        <name>S06</name>
        <desc>Head injury</desc>
        <sevenChrDef>
          <extension char="A">first visit</extension>
          <extension char="S">late effect</extension>
        </sevenChrDef>
        <diag>
          <name>S06.1</name>
          <desc>Brain swelling</desc>
          <diag placeholder="true">
            <name>S06.1X</name>
            <desc>Brain swelling</desc>
            <diag><name>S06.1X0</name><desc>Brain swelling, awake</desc></diag>
            <diag><name>S06.1X7</name><desc>Brain swelling, fatal</desc></diag>
          </diag>
        </diag>
        <diag>
          <name>S06.9</name>
          <desc>Other head injury</desc>
          <sevenChrDef><extension char="D">later visit</extension></sevenChrDef>
        </diag>
      </diag>
      <diag>
        <name>T07</name>
        <desc>Injuries &amp; wounds</desc>
        <sevenChrDef><extension char="A">first visit</extension></sevenChrDef>
      </diag>
    </section>
  </chapter>
</ICD10CM.tabular>
