// The page's own words. Those of solutions and errors come from the server.

const WORDS = {
  examples: { en: "Examples", zh: "例题" },
  open: { en: "Open", zh: "打开" },
  save: { en: "Save", zh: "保存" },
  notation: { en: "Notation", zh: "记号" },
  practice: { en: "Practice", zh: "练习" },
  steps: { en: "Steps", zh: "步骤" },
  fullSteps: { en: "All steps", zh: "完整步骤" },
  briefSteps: { en: "Main steps", zh: "主要步骤" },
  noSteps: { en: "Answers only", zh: "仅答案" },
  language: { en: "Language", zh: "语言" },
  download: { en: "Download", zh: "下载" },
  worksheet: { en: "Worksheet", zh: "题目" },
  solution: { en: "Solution", zh: "解答" },
  stop: { en: "Stop", zh: "停止" },
  close: { en: "Close", zh: "关闭" },
  yourAnswer: { en: "Your answer", zh: "你的答案" },
  check: { en: "Check", zh: "核对" },
  nextStep: { en: "Next step", zh: "下一步" },
  right: { en: "✓ Right.", zh: "✓ 正确。" },
  wrong: { en: "✗ Not right.", zh: "✗ 不正确。" },
  cannotTell: { en: "Cannot tell. {}", zh: "无法判断。{}" },
  checking: { en: "Checking…", zh: "正在核对……" },
  working: { en: "Working on line {}…", zh: "正在求解第 {} 行……" },
  preparing: { en: "Preparing the document…", zh: "正在生成文档……" },
  line: { en: "Line {}: ", zh: "第 {} 行：" },
  dropHint: { en: "Drop a worksheet, or a CSV or Excel table, here.", zh: "可将题目文件或 CSV、Excel 数据表拖到此处。" },
  remove: { en: "Remove {}", zh: "移除 {}" },
  replace: { en: "Replace the worksheet? Its changes are not saved.", zh: "当前题目的修改尚未保存，是否替换？" },
  notKept: { en: "The browser cannot keep this worksheet. Save it.", zh: "浏览器无法暂存这份题目，请保存。" },
  offline: {
    en: "The server does not answer. Run symprob serve and open its address.",
    zh: "服务器没有响应。请运行 symprob serve 并打开它显示的地址。",
  },
};

export const GUIDE = [
  { en: "A new problem, its text, a comment", zh: "新题、题干、注释", code: "--- Title    > text    # comment" },
  { en: "Variables", zh: "随机变量", code: "X ~ B(10, 1/2)    Y ~ N(mu, sigma^2)\nU(a, b)  Exp(rate)  Poisson(l)  Die(6)" },
  { en: "A table, a density", zh: "分布律、概率密度", code: "X ~ {0: 0.4, 1: 0.6}\nX ~ Density(x, 3x^2, 0 < x < 1)" },
  { en: "Copies, draws, dependence", zh: "独立同分布、不放回抽取、条件分布", code: "X[1..n] ~ Exp(1)    Y | X ~ U(0, X)\nA, B ~ Draw({red: 2, white: 3})" },
  { en: "Definitions and symbols", zh: "定义与符号", code: "S = sum(X)    unknown c    assume 0 < p < 1" },
  { en: "Events known through facts", zh: "事件与已知条件", code: "events A, B    P(A or B) = 0.7\nassume independent(A, B)" },
  { en: "Probabilities and moments", zh: "概率与数字特征", code: "P(X > 1 | Y = 2)  E(X)  Var(X)  Cov(X, Y)" },
  { en: "Distributions", zh: "分布", code: "pmf(X)  pdf(X, x)  cdf(X, x)\ndistribution(X + Y)  quantile(X, 0.9)" },
  { en: "Data", zh: "样本", code: 'observe X = [1, 0, 1]\nobserve X = sample(16, mean = 5, sd = 2)\nobserve X = column("data.csv", "height")' },
  { en: "Estimates, intervals and tests", zh: "估计与检验", code: "MLE(p)  MOM(p)  MAP(p)\nCI(mu, 95%)  test(mu = 5, 5%)" },
  { en: "Naive Bayes", zh: "朴素贝叶斯", code: 'learn NaiveBayes("data.csv", target = Y)' },
  { en: "Answers in practice", zh: "练习时的答案", code: "1/3  0.333  1 - e^-2  n*p  (1, 2)\n{0: 1/4, 1: 3/4}  true  undefined" },
];

/** The words of this name in the page's language, with `filling` in place of their braces. */
export function word(name, filling = "") {
  return WORDS[name][document.documentElement.lang].replace("{}", () => filling);
}

/** Give their text to the elements below `root` that name a word. */
export function translate(root) {
  for (const element of root.querySelectorAll("[data-word]")) element.textContent = word(element.dataset.word);
  for (const element of root.querySelectorAll("[data-label]")) element.ariaLabel = word(element.dataset.label);
}
