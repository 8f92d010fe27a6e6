/**
 * Skills, each with a request for it in other words. Model-labelled: a model wrote both, before the search existed.
 * A row is the skill's signature, its doc comment and the request.
 */
export const REWORDED: [signature: string, doc: string, request: string][] = [
  [
    "topErrors(file, n = 5)",
    "The most frequent error messages in a log file.",
    "which errors come up most often in app.log?",
  ],
  [
    "monthlyRevenue(file)",
    "Sums sales by month from a CSV of orders.",
    "how much did we sell each month in orders.csv",
  ],
  [
    "dedupeContacts(file)",
    "Removes duplicate contacts, matching on email address.",
    "my address book has the same people twice, clean it up",
  ],
  ["brokenLinks(url)", "Finds links on a web page that return 404.", "check my site for dead links"],
  [
    "convertCurrency(amount, from, to)",
    "Converts money between currencies at today's exchange rate.",
    "what is 40 dollars in euros at the current rate",
  ],
  [
    "weatherForecast(city)",
    "Gets the three-day weather forecast for a city.",
    "will it rain in Oslo tomorrow? what's the weather",
  ],
  [
    "stalePullRequests(repo, days = 14)",
    "Lists open pull requests with no activity for some days.",
    "which PRs have been sitting inactive for two weeks",
  ],
  ["wordCount(file)", "Counts the words in a text document.", "how many words is my essay"],
  [
    "mergeSheets(folder)",
    "Combines all Excel workbooks in a folder into one table.",
    "join these spreadsheets together into a single one",
  ],
  ["overdueInvoices(file)", "Lists unpaid invoices that are past their due date.", "who is late paying their invoice?"],
  [
    "slowQueries(file)",
    "Finds the slowest SQL queries in a Postgres log.",
    "what database statements take the longest in the postgres output",
  ],
  [
    "renamePhotos(folder)",
    "Renames photos by the date they were taken.",
    "give my holiday pictures names based on their dates",
  ],
  [
    "certExpiry(host)",
    "Days until a host's TLS certificate expires.",
    "when does the SSL cert for example.com run out",
  ],
  ["diskHogs(folder)", "The largest files under a directory.", "what are the biggest files in my downloads folder"],
  [
    "churnRate(file)",
    "Share of subscribers who cancelled in each quarter.",
    "what percentage of subscriptions got cancelled per quarter",
  ],
  ["jsonToCsv(input, output)", "Flattens a JSON array into a CSV file.", "turn data.json into a csv"],
  [
    "releaseNotes(since)",
    "Drafts release notes from git commits since a tag.",
    "write a changelog of what was committed after v1.2",
  ],
  [
    "todoComments(folder)",
    "Collects TODO and FIXME comments from source code.",
    "find all the todos left in the codebase",
  ],
  [
    "averageResponseTime(file)",
    "Mean and p95 latency per endpoint from an access log.",
    "how slow is each of our API endpoints on average",
  ],
  [
    "splitBill(total, people, tip = 0.15)",
    "Splits a restaurant bill evenly, with a tip.",
    "four of us had dinner for 120, what does each owe including tip",
  ],
  [
    "lowStock(file, threshold = 10)",
    "Products whose inventory is below a threshold.",
    "which products are we about to run out of",
  ],
  ["unreadHeadlines(feed)", "New items of an RSS feed since the last check.", "anything new on the blog's rss?"],
  [
    "validateEmails(file)",
    "Flags malformed email addresses in a mailing list.",
    "are there invalid e-mails in subscribers.csv",
  ],
  [
    "workingDays(start, end)",
    "Number of business days between two dates.",
    "how many weekdays from March 3 to April 9",
  ],
  [
    "expenseCategories(file)",
    "Groups bank transactions into spending categories.",
    "break down what I spent by category from my bank statement",
  ],
  [
    "compareConfigs(a, b)",
    "Shows the keys that differ between two config files.",
    "what's the difference between staging and prod configuration",
  ],
  ["npsScore(file)", "Net promoter score from survey responses.", "calculate NPS for the questionnaire results"],
  [
    "outdatedPackages(manifest)",
    "Dependencies with a newer version on npm.",
    "which of my dependencies need upgrading",
  ],
  [
    "postToSlack(channel, text)",
    "Sends a message to a Slack channel.",
    "tell the team on slack that the deploy is done",
  ],
  [
    "loanPayment(principal, rate, years)",
    "Monthly payment of a fixed-rate mortgage.",
    "what would I pay per month borrowing 300k at 4% over 25 years",
  ],
  [
    "anonymize(file)",
    "Masks names, phone numbers and emails in a table.",
    "strip the personal data from this export so it's anonymous",
  ],
  [
    "failedLogins(file)",
    "IP addresses with repeated failed SSH logins.",
    "is anyone failing to log in over ssh again and again?",
  ],
  ["timesheetHours(file)", "Total hours worked by each employee per week.", "add up the weekly hours for all staff"],
  ["missingValues(file)", "Counts empty cells in each column of a table.", "which columns have blanks"],
  [
    "translateReadme(language)",
    "Translates the README into another language.",
    "I need a German translation of the readme",
  ],
  [
    "uptimeCheck(urls)",
    "Pings a list of services and reports those that are down.",
    "are any of our services offline right now",
  ],
  ["gradeDistribution(file)", "Histogram of students' exam marks.", "chart how the class scored in the exam"],
  [
    "shippingCost(weight, country)",
    "Price of sending a parcel, by weight and destination.",
    "how much to ship a 2 kg package to Spain",
  ],
  ["résuméVentes(fichier)", "Résumé des ventes par région.", "fais un resume des ventes de chaque region"],
  ["uriageShukei(file)", "売上を店舗ごとに集計する。", "各店舗の売上をまとめて"],
];
