(function (require, host) { "use strict"; // Code generated from src by go generate. DO NOT EDIT.
const module = {};
"use strict";var __defProp=Object.defineProperty;var __getOwnPropDesc=Object.getOwnPropertyDescriptor;var __getOwnPropNames=Object.getOwnPropertyNames;var __hasOwnProp=Object.prototype.hasOwnProperty;var __export=(target,all)=>{for(var name in all)__defProp(target,name,{get:all[name],enumerable:true})};var __copyProps=(to,from,except,desc)=>{if(from&&typeof from===
"object"||typeof from==="function"){for(let key of __getOwnPropNames(from))if(!__hasOwnProp.call(to,key)&&key!==except)__defProp(to,key,{get:()=>from[key],enumerable:!(desc=
__getOwnPropDesc(from,key))||desc.enumerable})}return to};var __toCommonJS=mod=>__copyProps(__defProp({},"__esModule",{value:true}),mod);var intl_exports={};__export(intl_exports,{Intl:()=>Intl});module.exports=__toCommonJS(intl_exports);var widths=["long","short","narrow"];function localeList(locales){if(locales===void 0)return[];if(typeof locales!=="string"&&!Array.isArray(locales))throw new TypeError(
'The locale comes before the options: pass ("en-US", options)');return[locales].flat().map(String)}function isSupported(tag){return/^(en|en-us|default)$/i.test(
tag)}function resolveLocale(locales,advice){const[tag="en-US"]=localeList(locales);if(!isSupported(tag))throw new RangeError(`The locale "${tag}" is not availab\
le: use "en-US", or ${advice}`);return tag.length===2?"en":"en-US"}var Service=class{static supportedLocalesOf(locales){return localeList(locales).filter(isSupported)}};
function choice(options,name,allowed){const value=options[name];if(value===void 0)return void 0;if(!allowed.includes(`${value}`))throw new RangeError(`The optio\
n ${name} cannot be "${value}": use ${allowed.map(v=>`"${v}"`).join(", ")}`);return`${value}`}function joinParts(parts){let text="";for(const part of parts)text+=part.value;return text}function literal(value){return value===""?[]:[{type:"literal",value}]}var words={conjunction:{long:"and",short:"&",narrow:""},disjunction:{long:"or",short:"or",narrow:"or"},unit:{long:"",short:"",narrow:""}};var ListFormat=class extends Service{#resolved;constructor(locales,options={}){
super();this.#resolved={locale:resolveLocale(locales,"Array.prototype.join"),type:choice(options,"type",["conjunction","disjunction","unit"])??"conjunction",style:choice(
options,"style",widths)??"long"}}format(list){return joinParts(this.formatToParts(list))}formatToParts(list=[]){const{type,style}=this.#resolved;const items=[...list];
const word=words[type][style];const between=type==="unit"&&style==="narrow"?" ":", ";const beforeLast=word===""?between:`${items.length===2?" ":", "}${word} `;return items.
flatMap((value,i)=>{if(typeof value!=="string")throw new TypeError("ListFormat takes strings: convert the items with map(String)");return[...literal(i===0?"":i===
items.length-1?beforeLast:between),{type:"element",value}]})}resolvedOptions(){return{...this.#resolved}}};var cldr_default={long:{year:"# year ago|# years ago|in # year|in # years|last year|this year|next year",quarter:"# quarter ago|# quarters ago|in # quarter|in #\
 quarters|last quarter|this quarter|next quarter",month:"# month ago|# months ago|in # month|in # months|last month|this month|next month",week:"# week ago|# we\
eks ago|in # week|in # weeks|last week|this week|next week",day:"# day ago|# days ago|in # day|in # days|yesterday|today|tomorrow",hour:"# hour ago|# hours ago|\
in # hour|in # hours|# hour ago|this hour|in # hour",minute:"# minute ago|# minutes ago|in # minute|in # minutes|# minute ago|this minute|in # minute",second:"#\
 second ago|# seconds ago|in # second|in # seconds|# second ago|now|in # second"},short:{year:"# yr. ago|# yr. ago|in # yr.|in # yr.|last yr.|this yr.|next yr.",
quarter:"# qtr. ago|# qtrs. ago|in # qtr.|in # qtrs.|last qtr.|this qtr.|next qtr.",month:"# mo. ago|# mo. ago|in # mo.|in # mo.|last mo.|this mo.|next mo.",week:"\
# wk. ago|# wk. ago|in # wk.|in # wk.|last wk.|this wk.|next wk.",day:"# day ago|# days ago|in # day|in # days|yesterday|today|tomorrow",hour:"# hr. ago|# hr. a\
go|in # hr.|in # hr.|# hr. ago|this hour|in # hr.",minute:"# min. ago|# min. ago|in # min.|in # min.|# min. ago|this minute|in # min.",second:"# sec. ago|# sec.\
 ago|in # sec.|in # sec.|# sec. ago|now|in # sec."},narrow:{year:"#y ago|#y ago|in #y|in #y|last yr.|this yr.|next yr.",quarter:"#q ago|#q ago|in #q|in #q|last \
qtr.|this qtr.|next qtr.",month:"#mo ago|#mo ago|in #mo|in #mo|last mo.|this mo.|next mo.",week:"#w ago|#w ago|in #w|in #w|last wk.|this wk.|next wk.",day:"#d a\
go|#d ago|in #d|in #d|yesterday|today|tomorrow",hour:"#h ago|#h ago|in #h|in #h|#h ago|this hour|in #h",minute:"#m ago|#m ago|in #m|in #m|#m ago|this minute|in \
#m",second:"#s ago|#s ago|in #s|in #s|#s ago|now|in #s"}};var phrases=cldr_default;var RelativeTimeFormat=class extends Service{#resolved;#numbers=new(require("number")).NumberFormat;constructor(locales,options={}){super();
this.#resolved={locale:resolveLocale(locales,"write the phrase with a template string"),style:choice(options,"style",widths)??"long",numeric:choice(options,"num\
eric",["always","auto"])??"always",numberingSystem:choice(options,"numberingSystem",["latn"])??"latn"}}format(value,unit){return joinParts(this.formatToParts(value,
unit))}formatToParts(input,unitName){const value=Number(input);if(!Number.isFinite(value))throw new RangeError(`A relative time must be a finite number, not ${value}`);
const rows=phrases[this.#resolved.style];const unit=choice({unit:`${unitName}`.replace(/s$/,"")},"unit",Object.keys(rows));const row=rows[unit].split("|");const hundredths=Math.
round(Math.abs(value)*100)*Math.sign(value);const named=this.#resolved.numeric==="auto"&&Math.abs(hundredths)<=100?row[5+hundredths/100]:void 0;if(named&&!named.
includes("#"))return literal(named);const number=this.#numbers.formatToParts(Math.abs(value)).map(part=>({...part,unit}));const past=value<0||Object.is(value,-0);
const[before,after]=row[(past?0:2)+(joinParts(number)==="1"?0:1)].split("#");return[...literal(before),...number,...literal(after)]}resolvedOptions(){return{...this.#resolved}}};function callable(service){return new Proxy(service,{apply:(target,_,args)=>Reflect.construct(target,args)})}var services={NumberFormat:()=>callable(require("number").
NumberFormat),PluralRules:()=>require("number").PluralRules,DateTimeFormat:()=>callable(require("date").DateTimeFormat),Collator:()=>callable(require("collate").
Collator)};var missing={Segmenter:"use [...text] for characters, or a regular expression for words and sentences",DisplayNames:"write the names you need in an o\
bject",DurationFormat:"divide the duration into its units and use a template string",Locale:'pass the string "en-US"',getCanonicalLocales:'the only locale is "e\
n-US"',supportedValuesOf:'the only locale is "en-US" and the only time zone "UTC"'};var Intl={ListFormat,RelativeTimeFormat,[Symbol.toStringTag]:"Intl"};for(const[
name,load]of Object.entries(services)){let service;Object.defineProperty(Intl,name,{configurable:true,get:()=>service??=load(),set(value){service=value}})}for(const[
name,advice]of Object.entries(missing)){Intl[name]=function(){throw new TypeError(`Intl.${name} is not available: ${advice}`)}}
return { ...module.exports };
})
