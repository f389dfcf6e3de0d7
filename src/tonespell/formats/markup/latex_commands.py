"""The LaTeX commands and environments whose arguments or content are known to be prose, or known not to be."""

import re

#: A letter for each mandatory argument: `i` continues the sentence, `b` is a block of prose, and `k` is not prose.
#: A leading `o` means that the optional argument is prose too.
SIGNATURES = {
    name: signature
    for signature, names in {
        "i": "emph textbf textit textsl textsc textsf textrm textup textmd textnormal underline uline uwave sout mbox "
        "fbox text hl alert structure enquote CJKunderline CJKunderdot CJKunderwave MakeUppercase textcjk",
        "ki": "href textcolor colorbox hyperlink hypertarget foreignlanguage raisebox scalebox",
        "ob": "part chapter section subsection subsubsection paragraph subparagraph caption subcaption title subtitle "
        "frametitle framesubtitle",
        "b": "footnote footnotetext endnote marginpar thanks centerline makecell thead chaptermark sectionmark",
        "kb": "parbox captionof rotatebox",
        "kkb": "multicolumn multirow resizebox addcontentsline",
        "bb": "bicaption markboth epigraph",
        "bk": "texorpdfstring",
        "o": "item",
        "": "par newline linebreak newpage clearpage hline toprule midrule bottomrule maketitle tableofcontents "
        "noindent indent centering medskip bigskip smallskip hfill vfill quad qquad pause",
    }.items()
    for name in names.split()
} | {"hyperref": "i"}
#: Commands that change the font of the following text, and take no argument.
DECLARATIONS = frozenset(
    "bf it em sl sc sf rm bfseries itshape slshape scshape sffamily rmfamily normalfont tiny scriptsize footnotesize "
    "small normalsize large Large LARGE huge Huge songti heiti kaishu fangsong lishu youyuan selectfont protect".split()
)
#: The names of commands whose arguments are keys, paths, code, options or names of people.
NON_PROSE_COMMAND = re.compile(
    r"(?i:ref|cite|label|index|gls|acr|url|path|file|input|include|import|code|verb|tt\Z|bib|math|setup|set\Z|style"
    r"|font|package|class|author|keyword)|\A(?:set|cs|cmd|ac|si|SI|ce|tikz|lst)"
)
DEFINITION_COMMAND = re.compile(r"(?i:(?:re)?new|provide|declare)(?!line|page)\w+|[gex]?def|let")

PROSE_ENVIRONMENTS = frozenset(
    "document abstract cabstract eabstract acknowledgement acknowledgements acknowledgments appendix appendices CJK "
    "center flushleft flushright quote quotation verse itemize enumerate description compactitem compactenum list "
    "figure subfigure wrapfigure table subtable sidewaystable threeparttable tablenotes tabular tabularx tabulary "
    "longtable tblr minipage multicols titlepage landscape spacing small footnotesize frame block alertblock "
    "exampleblock columns column theorem lemma corollary proposition definition remark proof exercise problem "
    "solution note tcolorbox framed mdframed otherlanguage letter cnabstract zhabstract abstractzh question questions "
    "choices parts conclusion preface thm lem prop cor defn".split()
)
#: Environments whose argument is a title.
TITLED_ENVIRONMENTS = frozenset("frame block alertblock exampleblock".split())
NON_PROSE_ENVIRONMENT = re.compile(
    r"(?i:verb|code|listing|lst|minted|alltt|comment|filecontents|picture|tikz|algorithmic|bibliography|math|matrix"
    r"|equation|align|gather|multline|eqnarray|syntax|shell|console|python|demo)|\A(?:array|cases|split|asy|forest)\Z"
)
#: Group 1 names a verbatim environment that the file defines, and group 2 a theorem.
ENVIRONMENT_DEFINITION = re.compile(
    r"\\(?:(?:lstnewenvironment|DefineVerbatimEnvironment|newtcblisting|NewTCBListing|excludecomment)\s*+\{(\w++)"
    r"|newtheorem\*?\s*+\{(\w++))"
)
